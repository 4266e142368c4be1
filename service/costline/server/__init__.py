"""The service: HTTP, pages, storage and jobs, on top of the library."""
