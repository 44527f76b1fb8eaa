"""Tables whose cells are parted by commas, semicolons, tabs or bars."""
