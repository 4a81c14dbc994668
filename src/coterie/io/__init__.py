"""Files: one reader a format, all ending in the same edge builder, and the writers."""
