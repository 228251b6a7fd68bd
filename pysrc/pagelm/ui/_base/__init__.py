"""What every view is made of: safe markup, the DOM, listeners, jobs and error messages."""
