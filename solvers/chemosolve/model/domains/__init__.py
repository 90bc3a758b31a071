"""Domains: how unlike the training samples a row is, and why."""
