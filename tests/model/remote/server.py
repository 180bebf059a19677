"""A stand-in for an OpenAI-compatible server, with the habits in which real ones differ."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A response as it is. `body` may be an iterable of bytes, and a status of None hangs up."""

    status: int | None
    body: object = b""
    headers: dict = field(default_factory=dict)


def error(status, message, **headers):
    return Raw(status, json.dumps({"error": {"message": message}}).encode(), headers)


def event(text=None, ending=None, **delta):
    choice = {"delta": {"content": text, **delta}, "finish_reason": ending}
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


def stream(events):
    return Raw(200, events, {"Content-Type": "text/event-stream"})


class Server:
    """`prefill` is "continues", "echoes", "ignores", "refuses" or "crashes"."""

    def __init__(self, tls=None):
        self.prefill = "continues"
        self.streams = True
        self.models = ["coder"]
        self.answer = lambda body: "Hello."  # text, or a Raw
        self.objection = lambda body: None  # a Raw, to any chat request
        self.script = []  # Raws for the next requests of any kind
        self.requests = []  # (path, headers, body)
        self.ended = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.host = f"127.0.0.1:{self._http.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.ended.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def bodies(self):
        return [body for _, _, body in self.requests if body]

    def respond(self, path, body):
        if self.script:
            return self.script.pop(0)
        if path == "/v1/models" and self.models is not None:
            return Raw(200, json.dumps({"data": [{"id": name} for name in self.models]}).encode())
        if path != "/v1/chat/completions":
            return Raw(404, b"<html>Not found</html>")
        last = body["messages"][-1]
        prefill = last["content"] if last["role"] == "assistant" else ""
        if prefill and self.prefill in ("refuses", "crashes"):
            return error(400 if self.prefill == "refuses" else 500, "The user must speak last.")
        if objection := self.objection(body):
            return objection
        if body["messages"][0]["content"] == "Count upwards.":
            text = " 46, 47" if self.prefill in ("continues", "echoes") else "46, 47"
        elif isinstance(text := self.answer(body), Raw):
            return text
        text = prefill * (self.prefill == "echoes") + text
        if self.streams and body.get("stream"):
            words = map(event, re.findall(r"\s*\S+|\s+", text))
            return stream([b": ping\n\n", *words, event(ending="stop"), b"data: [DONE]\n\n"])
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        return Raw(200, json.dumps({"choices": [choice]}).encode())


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(data) if data else None
        self.server.owner.requests.append((self.path, self.headers, body))
        raw = self.server.owner.respond(self.path.partition("?")[0], body)
        if raw.status is None:
            return
        with suppress(ConnectionError):
            self.send_response(raw.status)
            for name, value in raw.headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            for part in [raw.body] if isinstance(raw.body, bytes) else raw.body:
                self.wfile.write(part)

    do_POST = do_GET

    def log_message(self, *_):
        pass
