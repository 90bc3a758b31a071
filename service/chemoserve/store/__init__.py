"""Database tables and migrations, and artifacts."""
