"""Methods: each has its candidates, a fit and an explanation."""
