"""The REST API and the workers that run its jobs.

The process that serves requests does no heavy work. Each job runs in a child process, and so does the work
that a request needs at once, so that a crash or a lack of memory there costs only that job or request.
"""
