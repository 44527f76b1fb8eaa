"""What ncu's CSV and console text share: a `Page` of printed cells, and its way to a Report."""
