"""The functions that child processes run. Each takes a context first. The API imports none of them."""
