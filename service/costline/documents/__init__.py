"""What the library answers with. Each is plain data that can be written as JSON."""
