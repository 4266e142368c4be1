"""The one path from a row to a prediction."""
