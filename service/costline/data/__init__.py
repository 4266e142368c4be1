"""Past projects as a table: read from a file or a frame, and prepared."""
