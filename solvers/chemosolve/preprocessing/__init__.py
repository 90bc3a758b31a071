"""Each step as users ask for it, beside the operation that it learns and a model stores. See docs/spectra.md."""
