"""From a launch's samples to its source lines and SASS."""
