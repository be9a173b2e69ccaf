"""Bags of attributed graphs, held in flat arrays, and the files that they come from."""
