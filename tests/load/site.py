"""A web server on loopback that serves a folder, and can be told to misbehave."""

import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        path = site.folder / self.path.split("?")[0].lstrip("/")
        body = path.read_bytes() if path.exists() else b""
        tag = f'"{zlib.crc32(body)}"'
        status = 304 if self.headers["If-None-Match"] == tag else site.status if body else 404
        site.answers.append(status)
        self.send_response(status)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if status == 200:
            self.wfile.write(body[: site.cut_at])

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with HTTPServer(("127.0.0.1", 0), Files) as site:
        site.folder, site.answers, site.status, site.cut_at = folder, [], 200, None
        site.url = f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.shutdown()
