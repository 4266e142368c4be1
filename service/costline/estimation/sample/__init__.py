"""The rows of a fit: which are used, how they are split, and whether their values are valid."""
