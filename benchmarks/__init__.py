"""Measurements of the running service. Each is run with `python -m benchmarks.<name>`."""
