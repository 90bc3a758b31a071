"""Multivariate subspace regression (Strickert et al. 2010), without its N x N matrices. See docs/msr.md."""
