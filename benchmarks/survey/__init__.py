"""Every feature on graphs that it was not tuned to, ranked by where it is slowest."""
