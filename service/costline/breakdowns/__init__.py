"""A work breakdown as a spreadsheet: from a file to a request, and from a request to sheets that read back as it."""
