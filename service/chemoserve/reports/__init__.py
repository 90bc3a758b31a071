"""Plots and the validation report."""
