"""The errors that relmine raises on purpose, split by who is at fault."""


class RelmineError(Exception):
    """An error whose message is written for the user."""


class InputError(RelmineError, ValueError):
    """The request, a file or a setting is wrong. Trying again will not help."""


class NotFoundError(InputError):
    """A name refers to nothing."""


class LimitError(InputError):
    """The input is past a stated limit of size or nesting."""


class UnavailableError(RelmineError):
    """Something that relmine depends on, such as Neo4j or a download, failed."""


class CancelledError(RelmineError):
    """The user stopped the work before it had anything to return."""
