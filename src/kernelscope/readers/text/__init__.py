"""Profiles as text: the CSV and console output of ncu, nsys and nvprof. `reader.read_text` is the way in."""
