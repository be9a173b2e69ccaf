"""Receiving a file: as the whole body, as the field `file` of a form, or as bags in JSON."""

import re
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from fastapi import Request
from starlette.datastructures import UploadFile

from relmine.errors import InputError
from relmine.service.routes.common import check_same_name, service_of
from relmine.store.blobs import check_name

_FILE = {"type": "string", "format": "binary"}
_NAMES_BY_TYPE = {
    "text/csv": "upload.csv",
    "text/tab-separated-values": "upload.tsv",
    "application/graphml+xml": "upload.graphml",
}


@dataclass(frozen=True)
class Upload:
    name: str
    path: Path
    # Only PUT replaces what has the name.
    replace: bool
    positive: str | None


def described(*fields: str, **other_content: Any) -> dict[str, Any]:
    """An upload's body in the OpenAPI document. FastAPI can describe only one media type by itself."""
    properties = {"file": _FILE} | {field: {"type": "string"} for field in fields}
    form = {"schema": {"type": "object", "properties": properties, "required": ["file"]}}
    content = {**other_content, "multipart/form-data": form, "application/octet-stream": {"schema": _FILE}}
    return {"requestBody": {"required": True, "content": content}}


@asynccontextmanager
async def received(request: Request, name: str | None, **fields: str | None) -> AsyncIterator[Upload]:
    """The file, in a folder that lasts as long as the block. A form's fields add to `fields`."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    with tempfile.TemporaryDirectory(dir=service_of(request).worker.presence.scratch) as folder:
        if media_type == "multipart/form-data":
            async with request.form(max_files=1, max_fields=8) as form:
                if not isinstance(file := form.get("file"), UploadFile):
                    raise InputError("The form needs a file in the field `file`.")
                fields |= {key: value for key, value in form.items() if isinstance(value, str) and value}
                path = Path(folder, _plain(fields.get("filename") or file.filename))
                with path.open("wb") as copy:
                    await anyio.to_thread.run_sync(shutil.copyfileobj, file.file, copy)
        else:
            path = Path(folder, _plain(fields.get("filename") or _NAMES_BY_TYPE.get(media_type)))
            async with await anyio.open_file(path, "wb") as body:
                async for chunk in request.stream():
                    await body.write(chunk)
        yield Upload(named(name, fields.get("name")), path, request.method == "PUT", fields.get("positive"))


def named(in_url: str | None, in_body: str | None) -> str:
    if not (name := in_url or in_body):
        raise InputError("Give it a name, as `?name=` or as the field `name`.")
    check_same_name(name, in_body or name)
    check_name(name)
    return name


def _plain(filename: str | None) -> str:
    """The end of a client's file name, which tells the format and appears in messages."""
    return (
        re.sub(r"[^A-Za-z0-9._-]", "_", re.split(r"[/\\]", filename or "")[-1])[-100:].lstrip(".") or "upload"
    )
