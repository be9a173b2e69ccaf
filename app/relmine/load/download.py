"""Keeps a local copy of each table that has a URL, and fetches it again only when it has changed."""

import json
import shutil
from pathlib import Path
from urllib.parse import quote

import httpx

from relmine.db.home import write_whole
from relmine.errors import InputError, NotFoundError, UnavailableError
from relmine.progress import Progress

# From what a server said of the copy that we have, to the header that asks whether that still holds.
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_TRY_AGAIN = (408, 425, 429)


def mirrored(url: str, file: str, mirror: str | None) -> str:
    return f"{mirror.rstrip('/')}/{quote(Path(file).name)}" if mirror else url


def download(url: str, path: Path, progress: Progress) -> bool:
    """Whether `path` was fetched. It keeps its old content until the new one has arrived whole."""
    notes = path.with_name(path.name + ".headers")
    draft = path.with_name(path.name + ".part")
    path.parent.mkdir(parents=True, exist_ok=True)
    # A URL can hold a password or a token, so messages and notes show it without either.
    try:
        shown = str(httpx.URL(url).copy_with(userinfo=b"", query=None))
    except httpx.InvalidURL:
        raise InputError(f"The address of {path.name} is not a valid URL.") from None
    known = json.loads(notes.read_text()) if notes.exists() and path.exists() else {}
    headers = {
        ask: known[said] for said, ask in _CONDITIONS.items() if said in known and known["url"] == shown
    }
    stage = f"downloading {path.name}"
    progress.report(stage)
    try:
        with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=60) as response:
            if response.status_code == httpx.codes.NOT_MODIFIED and headers:
                return False
            if response.status_code != httpx.codes.OK:
                passing = response.is_server_error or response.status_code in _TRY_AGAIN
                lasting = NotFoundError if response.status_code == httpx.codes.NOT_FOUND else InputError
                raise (UnavailableError if passing else lasting)(
                    f"Could not download {shown}: {response.status_code} {response.reason_phrase}."
                )
            size = int(response.headers.get("content-length", 0))
            if size > shutil.disk_usage(path.parent).free:
                raise UnavailableError(f"There is no room in {path.parent} for {path.name} ({size:,} bytes).")
            progress.note(f"Downloading {shown}" + (f" ({size / 1e6:,.1f} MB)" if size else ""))
            with draft.open("wb") as file:
                for chunk in response.iter_bytes():
                    progress.check()
                    file.write(chunk)
                    progress.report(stage, response.num_bytes_downloaded, size or None)
        notes.unlink(missing_ok=True)
        draft.replace(path)
        said = {name: response.headers[name] for name in _CONDITIONS if name in response.headers}
        write_whole(notes, json.dumps({"url": shown} | said))
        return True
    except httpx.HTTPError as error:
        raise UnavailableError(
            f"Could not download {shown}: {error or type(error).__name__}. Try again, or fetch the files "
            "yourself and name their folder."
        ) from None
    finally:
        draft.unlink(missing_ok=True)
