"""Parses and validates bodies and queries."""
