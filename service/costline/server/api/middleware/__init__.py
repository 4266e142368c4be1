"""Runs around every route: access, the memory budget, logs and metrics."""
