"""The served page: its shell, opening files, and links."""
