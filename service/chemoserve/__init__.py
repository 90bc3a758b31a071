"""A REST service that trains and serves MSR and FLLR for analytical labs."""
