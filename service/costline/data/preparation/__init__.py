"""Steps that make one table from another."""
