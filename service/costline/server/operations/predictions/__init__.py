"""From a prediction request to its reply, with the model held in memory."""
