"""What every request must pass before a route sees it: who may ask, from where, and how much."""

import base64
import hmac
import ipaddress
import re
import time
from contextlib import suppress

import orjson
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from relmine.service import metrics
from relmine.service.logs import log
from relmine.service.problems import ProblemError, problem_of, refusal
from relmine.service.replies import problem_reply
from relmine.settings import Settings, variable

MAX_NESTING = 32
STATIC = "/static"

_OPEN_PATHS = ("/healthz", "/readyz", "/docs", "/openapi.json")
_UPLOAD_PATH = re.compile(r"/v1/(bagsets|models)(/[^/]+)?")
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]+)?")
_JSON_TYPE = re.compile(r"application/([\w.-]+\+)?json\s*(;.*)?", re.IGNORECASE)
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE")
_SAFETY_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_json(headers: Headers) -> bool:
    return bool(_JSON_TYPE.fullmatch(headers.get("content-type", "")))


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, address: str) -> None:
        self._app, self._settings = app, settings
        self._key = settings.api_key and settings.api_key.get_secret_value().strip().encode()
        self._hosts = {_host_name(host.strip()) for host in settings.allowed_hosts.split(",")} - {None}
        # Off loopback the names that reach us cannot be known, and the key is the guard.
        self._any_host = not self._hosts and not is_loopback(address)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_SAFETY_HEADERS]
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_origin(scope, headers)
            self._check_key(scope, headers)
            if scope["method"] in ("POST", "PUT"):
                receive = await self._checked_body(scope, headers, receive)
            await self._app(scope, receive, sending)
        except Exception as error:
            problem = problem_of(error)
            if problem.code == "internal":
                log.exception("fault", path=scope["path"])
            if not status:
                reply = problem_reply(problem)
                if problem.status == 401:
                    # A browser cannot send a bearer token, but it can ask its user for a password.
                    is_page = "text/html" in headers.get("accept", "")
                    reply.headers["www-authenticate"] = f'{"Basic" if is_page else "Bearer"} realm="relmine"'
                await reply(scope, receive, sending)
        _observe(scope, status, time.perf_counter() - started)

    def _check_origin(self, scope: Scope, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        name = _host_name(host)
        # A page can point a name of its own at our address, and is then of the same origin.
        if not (self._any_host or name in self._hosts or (name and is_loopback(name))):
            raise refusal(403, "bad_host", "This Host is not served here. See RELMINE_ALLOWED_HOSTS.")
        if (origin := headers.get("origin")) is not None:
            site = origin.lower().partition("://")[2]
            foreign = not site or (site != host and site not in self._hosts)
        else:
            # Browsers send no Origin for pictures and links. Following a link is harmless.
            is_link = headers.get("sec-fetch-dest") == "document" and scope["method"] == "GET"
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
        if foreign:
            raise refusal(403, "bad_origin", "Requests from other sites' pages are refused.")

    def _check_key(self, scope: Scope, headers: Headers) -> None:
        trusted = not self._key or hmac.compare_digest(_credential(headers), self._key)
        scope["trusted"] = trusted
        if not (trusted or scope["path"] in _OPEN_PATHS or scope["path"].startswith(f"{STATIC}/")):
            raise refusal(401, "unauthorized", "Send the API key as `Authorization: Bearer KEY`.")

    async def _checked_body(self, scope: Scope, headers: Headers, receive: Receive) -> Receive:
        is_file = not is_json(headers) and _UPLOAD_PATH.fullmatch(scope["path"])
        setting = "max_upload_mb" if is_file else "max_body_mb"
        megabytes = getattr(self._settings, setting)
        too_large = refusal(413, "too_large", f"The body is over {megabytes:g} MB ({variable(setting)}).")
        if int(headers.get("content-length", 0)) > megabytes * 2**20:
            raise too_large
        receive = _limited(receive, megabytes * 2**20, too_large)
        if is_file:
            return receive
        chunks, more = [], True
        while more:
            message = await receive()
            chunks.append(message.get("body", b""))
            more = message.get("more_body", False)
        body = b"".join(chunks).removeprefix(b"\xef\xbb\xbf")
        if body and not is_json(headers):
            raise refusal(415, "not_json", "Send the body with `Content-Type: application/json`.")
        if body:
            check_json(body)
        return _replaying(body, receive)


def check_json(body: bytes) -> None:
    """Python's own parser would accept NaN and half a surrogate pair, and recurse without end."""
    try:
        orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise refusal(422, "invalid", f"The body cannot be read as JSON: {error}.") from None
    brackets = _JSON_STRING.sub(b"", body).translate(bytes.maketrans(b"{}", b"[]"), _NOT_BRACKETS)
    for _ in range(MAX_NESTING):
        brackets = brackets.replace(b"[]", b"")
    if brackets:
        raise refusal(422, "invalid", f"The body is nested more than {MAX_NESTING} levels deep.")


def _limited(receive: Receive, most: float, too_large: ProblemError) -> Receive:
    size = 0

    async def limited() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > most:
            raise too_large
        if message["type"] == "http.disconnect":
            raise refusal(400, "invalid", "The client left before it had sent the whole body.")
        return message

    return limited


def _replaying(body: bytes, receive: Receive) -> Receive:
    messages: list[Message] = [{"type": "http.request", "body": body}]

    async def replaying() -> Message:
        return messages.pop() if messages else await receive()

    return replaying


def _host_name(host: str) -> str | None:
    match = _HOST.fullmatch(host.lower())
    return match and (match["address"] or match["name"])


def _credential(headers: Headers) -> bytes:
    scheme, _, token = headers.get("authorization", "").encode("latin-1").partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(token).partition(b":")[2]
    return token.strip() if scheme.lower() == b"bearer" else b""


def _observe(scope: Scope, status: int, seconds: float) -> None:
    # Labels come from a fixed set, so that no client can make the metrics grow.
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in _METHODS else "other"
    metrics.REQUESTS.labels(method, route, status).inc()
    metrics.REQUEST_SECONDS.labels(route).observe(seconds)
    write = log.debug if method == "GET" and status < 400 else log.info
    write("request", method=method, path=scope["path"][:200], status=status, seconds=round(seconds, 4))
