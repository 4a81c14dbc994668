"""Methods that cut a graph into parts: by swaps, by eigenvectors, by levels, or exactly."""
