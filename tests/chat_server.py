"""A stand-in for a server with OpenAI's chat API, on the loopback address."""

import json
import math
import threading
from collections import deque
from contextlib import suppress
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

    def route(self, path, request=None):
        return self.routes.get(path, Plain(404, "404 page not found"))

    def reply_to(self, request):
        return self.replies.popleft()


class Ollama(ChatServer):
    """Cuts a prompt as Ollama does, in silence. `cut` says of each prompt whether it did.

    `models` has what /api/tags says of each, the newest first. A token is `width` bytes.
    """

    def __init__(self, models=None, *, window=4096, width=1.5, keeps=0.5):
        super().__init__()
        self.models = models or {"small:latest": {}}
        self.window, self.width, self.keeps = window, width, keeps
        self.is_loaded = False
        self.answer = "Ok."
        self.cut = []

    def route(self, path, request=None):
        tags = [{"name": name, **details} for name, details in self.models.items()]
        loaded = [tag | {"context_length": self.window} for tag in tags if self.is_loaded]
        answers = {
            "/v1/models": {
                "data": [
                    {"id": n, "owned_by": "library", "created": len(str(d))}
                    for n, d in self.models.items()
                ]
            },
            "/api/tags": {"models": tags},
            "/api/ps": {"models": loaded},
        }
        if path == "/api/show":
            answers[path] = {
                "capabilities": ["embedding" if "embed" in request["model"] else "completion"]
            }
        if path in answers and path not in self.routes.keys() - {"/v1/models"}:
            return Plain(200, answers[path])
        return super().route(path)

    def reply_to(self, request):
        self.is_loaded = True
        sizes = [
            4 + int(len(each["content"].encode()) / self.width) for each in request["messages"]
        ]
        whole, first = sum(sizes), int(request["messages"][0]["role"] == "system")
        while sum(sizes) > self.window and len(sizes) > first + 1:
            del sizes[first]
        read = sum(sizes) if sum(sizes) <= self.window else int(self.window * self.keeps)
        is_count = request.get("max_tokens") == 1
        if not is_count:
            self.cut.append(read < whole)
        *events, done = says("CUT" if read < whole else self.answer)
        written = 1 if is_count else len(self.answer)
        usage = {"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}}
        return [*events, *([usage] if request.get("stream_options") else []), done]


class _Handler(BaseHTTPRequestHandler):
    def do_OPTIONS(self):
        self._begin(204, {"Access-Control-Allow-Headers": "authorization, content-type"})

    def do_GET(self):
        self._send(self.server.route(self.path))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self._send(self.server.route(self.path, request))
        if request["messages"][-1]["content"] == TRIAL_PROMPT:
            return self._send(says(json.dumps(TRIAL_ANSWER)))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        return self._send(self.server.reply_to(request))

    def log_message(self, *_):
        pass

    def _send(self, reply):
        if isinstance(reply, Plain):
            body = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
            self._begin(reply.status, {"Content-Type": "application/json", **reply.headers})
            self.wfile.write(body.encode())
            return
        self._begin(200, {"Content-Type": "text/event-stream"})
        with suppress(ConnectionError):  # an endless reply ends when the client hangs up
            self._stream(reply)

    def _stream(self, reply):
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
