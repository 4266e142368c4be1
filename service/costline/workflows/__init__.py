"""The service layer: load, fit, store. A route and a job make the same call."""
