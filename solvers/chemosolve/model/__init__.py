"""A fitted model as it is stored and served. Predicting needs NumPy and SciPy, and RDKit for structures."""
