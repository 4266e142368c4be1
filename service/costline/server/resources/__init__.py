"""Holds work to its share of memory and of time."""
