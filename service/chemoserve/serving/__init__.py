"""Loading a version, caching it, and predicting."""
