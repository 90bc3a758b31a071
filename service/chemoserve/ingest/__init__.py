"""Users' files in, samples out."""
