"""Builds and runs ncu and nsys commands."""
