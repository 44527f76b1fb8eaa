"""A trace laid out for drawing: on one clock, in a lane for each thread and stream."""
