"""Finding the files below what the user named, and opening them."""
