"""From samples to a tuned, validated, calibrated model and its card."""
