"""The contract: what requests may say and what responses hold."""
