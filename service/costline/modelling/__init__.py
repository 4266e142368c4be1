"""What is done with a whole model. The public functions and the service's operations both call these."""
