"""Nsight Systems' traces, their SQLite exports and the output of `nsys stats`."""
