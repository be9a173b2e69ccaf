"""What the fork server imports, so that a child has it from its first moment. Nothing may start a thread."""

import gc
from contextlib import suppress

import relmine.pipeline.mine
import relmine.service.inside
import relmine.service.work.jobs
import relmine.service.work.uploads
import relmine.tasks.extract  # noqa: F401
from relmine.search.engine import load_kernels

# If this fails, as on a full disk, the first job will fail in the same way and say why.
with suppress(Exception):
    load_kernels()

# The collector would otherwise touch, and so copy, every page that a child shares with the server.
gc.freeze()
