"""Speed and memory targets. Run each as `uv run --group benchmarks python -m benchmarks.NAME`."""
