"""A server on loopback, for the site and one file."""

import os
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

from .assets import asset

# Not from `mimetypes`, which on Windows follows the registry and may call a script plain text.
TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
}
LOOPBACK_NAMES = ("127.0.0.1", "localhost")


class Server(ThreadingHTTPServer):
    def __init__(self, file: Path, port: int = 0) -> None:
        file.open("rb").close()
        site = asset("site")
        # Other users of this machine can reach the port, so the file's path cannot be guessed.
        place = f"{secrets.token_hex(16)}/{file.name}"
        self.files = {
            f"/{path.relative_to(site).as_posix()}": path
            for path in site.rglob("*")
            # A service worker would outlive this server, and answer for the next one on its port.
            if path.is_file() and path.name != "offline-worker.js"
        } | {"/": site / "index.html", f"/{place}": file.resolve()}
        super().__init__(("127.0.0.1", port), Handler)
        query = urlencode({"open": quote(place)}, safe="/")
        self.address = f"http://127.0.0.1:{self.server_port}/?{query}"


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        # A web page can point a name of its own at loopback.
        if self.headers.get("Host", "").partition(":")[0] not in LOOPBACK_NAMES:
            return self.send_error(HTTPStatus.FORBIDDEN)
        try:
            path = self.server.files[unquote(self.path.partition("?")[0])]
            file = path.open("rb")
        except (KeyError, OSError):
            return self.send_error(HTTPStatus.NOT_FOUND)
        # A run may still be writing the file, so its size is taken once.
        size = os.fstat(file.fileno()).st_size
        with file, suppress(ConnectionError):
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", TYPES.get(path.suffix, "application/octet-stream"))
            self.send_header("Content-Length", str(size))
            self.send_header("Cache-Control", "no-cache")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.end_headers()
            if size:
                self.connection.sendfile(file, count=size)
        return None

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not logged, which keeps the address on screen."""
