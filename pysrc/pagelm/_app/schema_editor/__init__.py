"""The editor of the fields to extract, which the Extract and Batch views share."""
