"""What each cell and each column means."""
