"""The objects that users hold: Model, Conversation and Stream."""
