"""`chemoserve watch`: an instrument writes into one folder, and results appear in another."""
