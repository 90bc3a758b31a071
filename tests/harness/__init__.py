"""Real servers and a browser, for the tests and the benchmarks."""
