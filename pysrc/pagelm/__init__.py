"""A dependable on-device language model for Python in the browser."""
