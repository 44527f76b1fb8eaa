"""What metrics mean: units, labels, aliases, stall reasons and metric sets."""
