"""One module for each collector format."""
