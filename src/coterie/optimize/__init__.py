"""Methods that maximise modularity."""
