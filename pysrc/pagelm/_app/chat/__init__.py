"""The Chat view: saved conversations, and the tools that they can use."""
