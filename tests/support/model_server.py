"""A fake OpenAI-compatible model server that runs on this machine."""

import json
import select
import socket
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from email.policy import HTTP
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Refusal:
    """An HTTP error that the server sends instead of an answer."""

    status: int
    code: str = "error"
    message: str = "refused"
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """An answer that is streamed in chunks.

    A dict in `deltas` is sent as one chunk's delta, and a string is sent as a whole event.
    If `finish` is None, the stream stops without a final chunk.
    """

    deltas: list
    finish: str | None = "stop"
    pause: float = 0


def tool_call(name, **arguments):
    """Return a streamed answer in which the model calls one tool."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"index": 0, "id": f"id-{name}", "type": "function", "function": function}
    return Stream([{"tool_calls": [call]}], "tool_calls")


class ModelServer(ThreadingHTTPServer):
    """A server that gives scripted answers, and records each request and API key."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = defaultdict(list)
        self.keys = set()
        self._answers = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Ignore errors, because some tests disconnect in the middle of a reply."""

    def model(self, name, *answers, **settings):
        """Add a model that gives `answers` in order, and return the settings for using it.

        The last answer repeats. An answer that is a function is called with the request.
        """
        self._answers[name] = list(answers)
        return {"model": f"openai/{name}", "api_base": self.url, **settings}

    def answer(self, name, request):
        self.requests[name].append(request)
        answers = self._answers[name]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        return answer(request) if callable(answer) else answer


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        """Forward a WebSocket connection, because OpenAI serves it at the same address as HTTP."""
        address = urlsplit(self.server.websocket_url)
        with socket.create_connection((address.hostname, address.port)) as upstream:
            upstream.sendall(self.raw_requestline + self.headers.as_bytes(policy=HTTP))
            peers = {upstream: self.connection, self.connection: upstream}
            while data := (ready := select.select(peers, [], [])[0][0]).recv(65536):
                peers[ready].sendall(data)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.keys.add(self.headers["Authorization"].removeprefix("Bearer "))
        if self.path.endswith("/transcriptions"):
            self._send(200, {"text": self.server.answer("listener", body)})
            return
        request = json.loads(body)
        answer = self.server.answer(request["model"], request)
        if isinstance(answer, Refusal):
            error = {"message": answer.message, "type": answer.code, "code": answer.code}
            self._send(answer.status, {"error": error}, answer.headers)
        elif isinstance(answer, bytes):
            self._send(200, answer)
        elif request.get("stream"):
            words = Stream(
                [{"content": piece} for piece in str(answer).replace(" ", "\0 ").split("\0")]
            )
            self._stream(request, answer if isinstance(answer, Stream) else words)
        else:
            choice = {
                "index": 0,
                "message": {"role": "assistant", "content": answer},
                "finish_reason": "stop",
            }
            self._send(200, self._envelope(request, "chat.completion", [choice]) | _USAGE)

    def _envelope(self, request, kind, choices):
        return {
            "id": "1",
            "object": kind,
            "created": 1,
            "model": request["model"],
            "choices": choices,
        }

    def _send(self, status, document, headers=None):
        is_audio = isinstance(document, bytes)
        body = document if is_audio else json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "audio/wav" if is_audio else "application/json")
        self.send_header("Content-Length", str(len(body)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, request, stream):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()

        def chunk(choices, **more):
            document = self._envelope(request, "chat.completion.chunk", choices) | more
            self.wfile.write(f"data: {json.dumps(document)}\n\n".encode())

        for delta in stream.deltas:
            if isinstance(delta, str):
                self.wfile.write(f"{delta}\n\n".encode())
            else:
                chunk([{"index": 0, "delta": delta, "finish_reason": None}])
            time.sleep(stream.pause)
        if stream.finish:
            chunk([{"index": 0, "delta": {}, "finish_reason": stream.finish}])
            chunk([], **_USAGE)
            self.wfile.write(b"data: [DONE]\n\n")


_USAGE = {"usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}
