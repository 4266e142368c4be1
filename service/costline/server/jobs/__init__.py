"""Work that runs in the background, on a queue in the database."""
