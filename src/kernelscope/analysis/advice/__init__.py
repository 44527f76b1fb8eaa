"""What to change in one run: flags, and opportunities ranked by the time that they might save."""
