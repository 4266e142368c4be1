"""Each turns what was typed in a form into one of the API's requests."""
