"""What causes are made of, and the arithmetic that they share."""
