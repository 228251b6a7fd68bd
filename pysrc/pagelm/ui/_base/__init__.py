"""What every view is made of: safe markup, the DOM, listeners and error messages."""
