"""The demo, the benchmark, and the real training jobs that they and the tests profile."""
