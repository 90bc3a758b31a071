"""Decisions: what a model's scores allow it to report. Each calibrates, judges, scores and names its own outputs."""
