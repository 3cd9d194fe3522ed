"""The demo, the benchmark, the soak, the packaging, and what they share with the tests."""
