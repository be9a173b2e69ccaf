"""From bags to a table of numbers: the aggregation of Perlich and Provost (2005)."""
