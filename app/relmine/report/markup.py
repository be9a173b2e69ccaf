"""Users' text inside HTML, SVG and GraphML."""

import re

from markupsafe import Markup, escape

# XML cannot hold these even as references, and UTF-8 cannot hold a lone surrogate.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def element(name: str, *children: str, **attributes: object) -> Markup:
    """An element whose text and attributes are escaped. Write `font_size` for `font-size`."""
    written = Markup().join(
        Markup(' {}="{}"').format(key.rstrip("_").replace("_", "-"), _value(value))
        for key, value in attributes.items()
        if value is not None
    )
    content = Markup().join(child if isinstance(child, Markup) else writable(child) for child in children)
    return Markup("<{0}{1}>{2}</{0}>").format(name, written, content)


def _value(value: object) -> Markup:
    return escape(f"{round(value, 1):g}" if isinstance(value, float) else writable(str(value)))
