"""The graph, the ways to build one from data in memory, and operations on its arrays."""
