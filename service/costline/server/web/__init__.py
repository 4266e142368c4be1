"""The web pages: forms that make the API's requests, and pages that show its results."""
