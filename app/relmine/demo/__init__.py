"""The first run: a generated movie world with planted structures."""
