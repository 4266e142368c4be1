"""Which rows of a grid are the header, the items and the totals."""
