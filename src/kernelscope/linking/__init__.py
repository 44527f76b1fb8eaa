"""Which launches of different files are the same launch."""
