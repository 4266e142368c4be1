"""The HTTP contract: the library's specs and documents, with the ids of what is stored."""
