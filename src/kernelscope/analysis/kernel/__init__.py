"""What a launch's counters say about it: its limiter, stalls, memory traffic and occupancy."""
