"""Samples, what is known of them, and the layouts that bring them onto a model's columns."""
