"""A Hugging Face hub on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REVISION = "a" * 40


class Hub(ThreadingHTTPServer):
    """Serves `files`, keyed by owner/repo/name, and refuses all others with 403.

    Each download first meets the next of `faults`: a status, "half", "wrong", or an event that
    holds it back. Any request first meets the next of `limits`: the headers of a 429, or None.
    With a `storage`, which is another hub, downloads are redirected there.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.faults = []
        self.limits = []
        self.storage = None
        self.refusal = 403
        self.requests = []
        self.tokens = set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    @property
    def downloads(self):
        return [name for method, name in self.requests if method == "GET" and name in self.files]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        repository, _, rest = self.path[1:].partition("/resolve/")
        name = f"{repository}/{rest.partition('/')[2]}"
        hub.requests.append((self.command, name))
        hub.tokens.add(self.headers["Authorization"])
        if hub.limits and (headers := hub.limits.pop(0)) is not None:
            return self._answer(429, headers)
        if self.headers["Authorization"] == "Bearer hf_expired":
            return self.send_error(401)
        if name not in hub.files:
            return self.send_error(hub.refusal)
        data = hub.files[name]
        if hub.storage:
            linked = {"X-Linked-Etag": hashlib.sha256(data).hexdigest(), "X-Linked-Size": len(data)}
            place = {"Location": hub.storage.url + self.path, "X-Repo-Commit": REVISION}
            return self._answer(302, linked | place)
        fault = hub.faults.pop(0) if hub.faults and self.command == "GET" else None
        if isinstance(fault, int):
            return self.send_error(fault)
        if isinstance(fault, threading.Event):
            fault.wait(30)
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
        self.send_header("X-Repo-Commit", REVISION)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write({"half": data[: len(data) // 2], "wrong": data[::-1]}.get(fault, data))
        return None

    do_HEAD = do_GET

    def _answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass
