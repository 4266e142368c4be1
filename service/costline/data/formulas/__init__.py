"""One closed grammar for filters, derived columns and estimates. It knows only arrays."""
