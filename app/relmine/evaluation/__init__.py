"""Predictors, and how well they do on bags that they have not seen."""
