"""Profile in, DataFrame out. No plotting and no I/O."""
