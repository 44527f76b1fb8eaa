"""ncu's counters on the launches of a trace."""
