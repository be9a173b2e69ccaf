"""A calibrated classifier over structures and aggregates, and its predictions with their reasons."""
