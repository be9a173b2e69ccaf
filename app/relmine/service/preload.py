"""What the fork server imports, so that a child has it from its first moment. Nothing may start a thread."""

import gc

import relmine.pipeline.mine
import relmine.service.inside
import relmine.service.work.jobs
import relmine.service.work.uploads
import relmine.tasks.extract  # noqa: F401

# The collector would otherwise touch, and so copy, every page that a child shares with the server.
gc.freeze()
