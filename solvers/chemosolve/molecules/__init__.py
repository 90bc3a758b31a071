"""From SMILES to a standard structure, its features, and a kernel on them. See docs/structures.md."""
