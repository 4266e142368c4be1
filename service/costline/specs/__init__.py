"""What may be asked of the library, with its defaults."""
