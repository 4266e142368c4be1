"""Costline beside other tools, in turns and on the same data."""
