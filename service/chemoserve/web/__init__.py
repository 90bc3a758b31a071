"""What people look at: plots, the validation report, and the console's files."""
