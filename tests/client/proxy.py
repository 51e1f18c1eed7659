"""A proxy on loopback, in front of a real server, that fails as it is told to."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HANG_UP = "hang up before the server sees the request"
LOSE_REPLY = "hang up after the server has acted"
CUT_REPLY = "hang up half-way through the reply"


class Page(NamedTuple):
    """The proxy's own reply."""

    status: int
    retry_after: str | None = None


class FaultyProxy(ThreadingHTTPServer):
    """Each request takes the next of `faults`, and with none left passes through."""

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.faults, self.requests = server, [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.headers))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, Page):
            headers = {"Content-Type": "text/html", "Retry-After": fault.retry_after}
            self.answer(fault.status, headers, b"<h1>Proxy</h1>")
        elif fault != HANG_UP:
            reply = self.server.upstream.request(
                self.command, self.path, content=body, headers=self.headers.items()
            )
            headers = {"Content-Type": reply.headers.get("Content-Type")}
            if fault != LOSE_REPLY:
                self.answer(reply.status_code, headers, reply.content, fault == CUT_REPLY)

    def answer(self, status, headers, content, cut=False):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if cut else content)

    do_GET = do_POST = do_PUT = do_DELETE = relay  # noqa: N815

    def log_message(self, *details):
        pass
