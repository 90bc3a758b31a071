"""What training needs from each kind of input: its views, its baselines and its domain."""
