"""From the labels on ncu's details page to NVIDIA's metric names."""
