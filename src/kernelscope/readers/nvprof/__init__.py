"""nvprof's CSV output."""
