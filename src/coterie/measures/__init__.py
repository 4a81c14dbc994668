"""The definitions, on a graph and arrays of labels."""
