"""One JSON object a line on standard error, with the secrets taken out."""

import logging
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import structlog
from structlog.typing import EventDict

from relmine.settings import Settings

log: structlog.stdlib.BoundLogger = structlog.get_logger("relmine")

# Striking out a shorter one would garble ordinary words, and so show what it is.
_SHORTEST_SECRET = 6


def redactor(settings: Settings) -> Callable[[str], str]:
    """A function that strikes the secrets of these settings out of a text."""
    secrets = [secret.get_secret_value() for secret in (settings.api_key, settings.neo4j_password) if secret]
    database_url = settings.database_url and settings.database_url.get_secret_value()
    for url in (database_url, settings.neo4j_uri, settings.maven_mirror, settings.download_mirror):
        if url:
            # Brackets in a password would pass for an IPv6 address.
            parts = urlsplit(url.replace("[", "%5B").replace("]", "%5D"))
            password = parts.password or ""
            secrets += [password, unquote(password), *parse_qs(parts.query).get("password", [])]
    secrets = sorted((secret for secret in secrets if len(secret) >= _SHORTEST_SECRET), key=len, reverse=True)

    def redact(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "***")
        return text

    return redact


def configure_logs(settings: Settings) -> None:
    redact = redactor(settings)

    def redacted(_logger: Any, _method: str, event: EventDict) -> EventDict:
        return {key: redact(value) if isinstance(value, str) else value for key, value in event.items()}

    level = settings.log_level.upper()
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.add_log_level,
                structlog.stdlib.add_logger_name,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.TimeStamper(fmt="iso", key="time"),
                structlog.processors.format_exc_info,
                redacted,
                structlog.processors.JSONRenderer(),
            ]
        )
    )
    # Libraries stay at warnings: at lower levels they log whole queries.
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, getattr(logging, level)), force=True)
    logging.getLogger("relmine").setLevel(level)
    # DBOS adds a plain-text handler unless it finds one.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False
    logging.captureWarnings(True)
