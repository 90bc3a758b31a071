"""Routes, their schemas, errors and keys. A route is a few lines that delegate."""
