"""The sample data, which the web pages offer to a new installation."""
