"""HTTP on loopback: the token, injected faults, a record of calls, and git's smart protocol."""

import base64
import json
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.github.standin.repository import ENVIRON
from tests.github.standin.routes import Routes, error

API = "/api/v3"


@dataclass
class Call:
    method: str
    path: str  # below the API's root, still percent-encoded
    query: dict
    body: object
    status: int = 0
    answer: object = None


@dataclass
class Fault:
    """Strikes at the API call with index `at`, or at those whose "METHOD path" contains it.

    Kinds: "502 before", "502 after", "rate limit", and "kill", after which no request has any
    effect until `hub.faults` is cleared: all that GitHub sees of a process that was killed.
    """

    kind: str
    at: int | str
    times: int = 1
    status: int = 403
    headers: dict = field(default_factory=lambda: {"Retry-After": "7"})
    struck: int = 0

    def strikes(self, index, name):
        matches = index == self.at if isinstance(self.at, int) else self.at in name
        if matches and self.struck < self.times:
            self.struck += 1
            return True
        return False


class Server(ThreadingHTTPServer):
    def __init__(self, hub):
        super().__init__(("127.0.0.1", 0), Handler)
        self.hub = hub
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # else the client was cancelled
            super().handle_error(request, address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def respond(self):
        hub, url = self.server.hub, urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            if any(fault.kind == "kill" and fault.struck for fault in hub.faults):
                self.close_connection = True
            elif url.path.startswith((API, "/api/graphql")):
                body = json.loads(data) if data else None
                path = url.path.removeprefix(API)
                self.api(hub, Call(self.command, path, dict(parse_qsl(url.query)), body))
            else:
                self.git(hub, url, data)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = respond

    def api(self, hub, call):
        name = f"{call.method} {call.path}"
        for part, deeds in hub.before.items():
            if part in name and deeds:
                deeds.pop(0)()
        fault = next((f for f in hub.faults if f.strikes(len(hub.calls), name)), None)
        kind = fault and fault.kind
        hub.calls.append(call)
        if kind == "rate limit":
            message = error("API rate limit exceeded for installation ID 1.")
            return self.send(fault.status, json.dumps(message).encode(), fault.headers)
        if kind != "502 before":
            if self.headers.get("Authorization", "").partition(" ")[2] == hub.token:
                call.status, call.answer, headers = Routes(hub, call).answer()
            else:
                call.status, call.answer, headers = 401, error("Bad credentials"), {}
        if kind == "kill":
            self.close_connection = True
            return None
        if kind:
            return self.send(502, b"<html>Bad Gateway</html>", {"Content-Type": "text/html"})
        headers["Content-Type"] = "application/json; charset=utf-8"
        return self.send(call.status, json.dumps(call.answer).encode(), headers)

    def git(self, hub, url, data):
        if any(fault.strikes(None, f"{self.command} {url.path}") for fault in hub.faults):
            return self.send(502, b"", {})
        scheme, _, secret = self.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "basic" or base64.b64decode(secret).decode() != (
            f"x-access-token:{hub.token}"
        ):
            return self.send(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        variables = {
            "GIT_PROJECT_ROOT": str(hub.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
        }
        output = subprocess.run(
            ["git", "http-backend"], input=data, env=ENVIRON | variables, capture_output=True
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self.send(int(headers.pop("Status", "200")[:3]), body, headers)

    def send(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
