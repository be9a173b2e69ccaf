"""From tables to a graph, as a mapping describes it."""
