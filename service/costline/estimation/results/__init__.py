"""A fit's coefficients, statistics, diagnostics and warnings."""
