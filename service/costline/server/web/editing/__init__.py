"""The editor in which a project's estimate is built."""
