"""Arrays in, values out: terms, forms, methods, validation, intervals and diagnostics."""
