"""Fused lasso logistic regression (Yu et al. 2015), solved as a lasso over intervals. See docs/fllr.md."""
