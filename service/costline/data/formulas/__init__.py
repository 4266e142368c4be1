"""The formula language of filters, derived columns and estimates: its parser, and its evaluator over arrays."""
