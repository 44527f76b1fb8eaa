"""The views. Each turns a Scene into cards, from the results of the analyses and their plots."""
