"""The requests and results that the CLI, the REST API and the Python API share.

These modules import only pydantic and each other, so that `relmine --help` stays quick.
"""
