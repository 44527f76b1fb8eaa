"""A module or package per format: bytes in, Profile out."""
