"""The Profile, its tables and what selects from them."""
