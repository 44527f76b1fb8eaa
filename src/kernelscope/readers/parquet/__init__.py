"""The Parquet export: a folder with one file per table, each stamped with the version of the format."""
