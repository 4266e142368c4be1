"""Routes, errors, access and metrics: HTTP and nothing else."""
