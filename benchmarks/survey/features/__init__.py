"""One file an area, each with a list `FEATURES`."""
