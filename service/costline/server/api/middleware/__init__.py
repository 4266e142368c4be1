"""What stands around every route: access, admission, logs and monitoring."""
