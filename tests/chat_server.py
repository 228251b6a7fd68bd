"""A stand-in for a server with OpenAI's chat API, on the loopback address."""

import json
import math
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pagelm._runtime.backend_handle import TRIAL_ANSWER, TRIAL_PROMPT

# As a piece of a reply: send nothing more, and wait for the client to hang up.
STALL = object()


@dataclass
class Plain:
    """A reply that is not a stream."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def delta(finish_reason=None, logprobs=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish_reason, "logprobs": logprobs}]}


def token(text, probability, content=None):
    logprobs = {"content": [{"token": text, "logprob": math.log(probability)}]}
    return delta(content=text if content is None else content, logprobs=logprobs)


def call(arguments, index=0, id=None, name=None):
    piece = {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}
    return delta(tool_calls=[piece])


def says(*pieces, finish_reason="stop"):
    events = [delta(content=each) if isinstance(each, str) else each for each in pieces]
    return [
        delta(role="assistant", content=None),
        *events,
        delta(finish_reason),
        b"data: [DONE]\n\n",
    ]


class ChatServer(ThreadingHTTPServer):
    """Gives `replies` in order. Each is `Plain`, or a list of events, raw bytes and `STALL`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.routes = {"/v1/models": Plain(200, {"data": [{"id": "small"}, {"id": "large"}]})}
        self.replies = deque()
        self.requests = []
        self.headers = []
        self.stalled = threading.Event()
        self.hung_up = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_OPTIONS(self):
        self._begin(204, {"Access-Control-Allow-Headers": "authorization, content-type"})

    def do_GET(self):
        self._send(self.server.routes.get(self.path, Plain(404, "404 page not found")))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self._send(Plain(404, "404 page not found"))
        if request["messages"][-1]["content"] == TRIAL_PROMPT:
            return self._send(says(json.dumps(TRIAL_ANSWER)))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        return self._send(self.server.replies.popleft())

    def log_message(self, *_):
        pass

    def _send(self, reply):
        if isinstance(reply, Plain):
            body = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
            self._begin(reply.status, {"Content-Type": "application/json", **reply.headers})
            self.wfile.write(body.encode())
            return
        self._begin(200, {"Content-Type": "text/event-stream"})
        for piece in reply:
            if piece is STALL:
                self._wait_for_hang_up()
                break
            is_raw = isinstance(piece, bytes)
            self.wfile.write(piece if is_raw else f"data: {json.dumps(piece)}\r\n\r\n".encode())

    def _wait_for_hang_up(self):
        self.server.stalled.set()
        try:
            self.rfile.read(1)
        finally:
            self.server.hung_up.set()

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in {"Access-Control-Allow-Origin": "*", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
