"""The Inspect view, which shows what the model can do and is doing."""
