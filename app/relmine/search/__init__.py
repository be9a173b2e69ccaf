"""The exact search for the structures that best separate the labels. It knows only bags."""
