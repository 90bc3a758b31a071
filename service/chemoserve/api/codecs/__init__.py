"""Bodies as JSON, tensors and CSV."""
