"""Nsight Compute's binary reports, CSV and console text."""
