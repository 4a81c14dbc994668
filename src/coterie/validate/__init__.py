"""How far to trust communities: many runs of Leiden, on the graph and on variants of it."""
