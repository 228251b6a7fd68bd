"""What surrounds both components: the element's options, events and attachments."""
