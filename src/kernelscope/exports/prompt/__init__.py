"""A brief for a language model, within a given size."""
