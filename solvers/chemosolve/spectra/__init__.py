"""Axes, resampling and preprocessing. See docs/spectra.md."""
