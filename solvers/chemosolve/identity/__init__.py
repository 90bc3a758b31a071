"""How far a sample is from each class, in units of the variation within classes. See docs/identity.md."""
