"""`relmine task new`: from a survey of a graph to the first draft of a task."""
