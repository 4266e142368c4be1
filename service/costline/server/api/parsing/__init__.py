"""Bodies and queries to checked requests."""
