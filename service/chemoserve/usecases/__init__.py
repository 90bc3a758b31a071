"""What the service does, whichever protocol asks for it."""
