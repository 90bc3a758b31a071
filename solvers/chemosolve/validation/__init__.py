"""Folds, tuning, metrics, conformal calibration and the applicability domain."""
