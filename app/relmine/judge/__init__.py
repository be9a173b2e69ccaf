"""From the structures that a search found to findings: distinct, confirmed, and checked for leaks."""
