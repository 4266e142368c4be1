"""The memory budget, the caches and the time limits."""
