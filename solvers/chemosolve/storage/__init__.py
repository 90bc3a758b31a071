"""The stored format: one loader for models, job inputs and cards, and a migration from each earlier format."""
