"""Where the shipped folders are: inside the package in a wheel, beside `app/` in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "loaders").is_dir() else _PACKAGE.parent.parent

CYPHER = _ROOT / "cypher"
LOADERS = _ROOT / "loaders"
