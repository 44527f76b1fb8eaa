"""Nsight Compute's binary reports: our own fast reader, and NVIDIA's module as the authority."""
