"""Tables in text as all the profilers print them: finding them, and reading their cells."""
