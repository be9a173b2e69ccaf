"""The templates, and how they write figures. This imports nothing heavy, since the API process uses it."""

import base64
import hashlib
import json
import re
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from relmine.report import english
from relmine.report.markup import element, writable

_SCRIPT = (files(__package__) / "templates" / "copy.js").read_text("utf-8")
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()

# A page may fetch nothing, and may run only the script of its copy buttons.
CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; script-src 'sha256-{_SCRIPT_HASH}'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'"
)


def render(template: str, **values: Any) -> str:
    return writable(_TEMPLATES.get_template(template).render(values))


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"


def figure(value: float) -> str:
    """About three digits, and all those before the point."""
    if abs(value) >= 100 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.3g}"


def p_value(value: float) -> str:
    if value < 0.001:
        return "< 0.001"
    shown = f"{value:.3f}"
    # A value just past the level must not seem to meet it.
    return "> 0.05" if value > 0.05 and shown == "0.050" else f"= {shown}"


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.2g} s" if seconds >= 0.01 else "under 0.01 s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def moment(time: datetime) -> str:
    utc = time.astimezone(UTC) if time.tzinfo else time
    return f"{utc:%Y-%m-%d %H:%M} UTC"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else english.plural(noun, {})}"


def class_names(classes: tuple[str, str]) -> dict[str, str]:
    """Labels such as 0 and 1 make poor headings."""
    if all(english.is_code(name) and not name.isalpha() for name in classes):
        usual = classes in (("0", "1"), ("-1", "1"))
        names = ("negative", "positive") if usual else tuple(f"class {name}" for name in classes)
    else:
        names = classes
    return {"negative": names[0], "positive": names[1]}


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def with_code(message: str) -> Markup:
    """Messages put the names of options in backticks."""
    pieces = re.split(r"`([^`\n]+)`", message)
    return Markup().join(element("code", piece) if place % 2 else piece for place, piece in enumerate(pieces))


def as_json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent, default=str)


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(script=Markup(_SCRIPT), policy=CONTENT_SECURITY_POLICY)
_TEMPLATES.filters.update(
    {
        write.__name__: write
        for write in (
            percent,
            figure,
            p_value,
            duration,
            moment,
            counted,
            class_names,
            sentence,
            with_code,
            as_json,
        )
    }
)
