"""What the methods return, and the public functions that score it."""
