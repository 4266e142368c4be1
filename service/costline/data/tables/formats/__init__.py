"""Each format's bytes to a grid of cells."""
