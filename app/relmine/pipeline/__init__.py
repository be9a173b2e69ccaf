"""From a request to its result, for the CLI, the job worker and the Python API alike."""
