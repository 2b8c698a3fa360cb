"""A stand-in for an OpenAI-compatible server, on loopback."""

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
    status: int
    code: str = "error"
    message: str = "refused"
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """Raw deltas, or as text, whole events. With no `finish`, the stream is cut."""

    deltas: list
    finish: str | None = "stop"
    pause: float = 0


def tool_call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"index": 0, "id": f"id-{name}", "type": "function", "function": function}
    return Stream([{"tool_calls": [call]}], "tool_calls")


class ModelServer(ThreadingHTTPServer):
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
        """Clients hang up in mid-reply on purpose."""

    def model(self, name, *answers, **settings):
        """Serve `answers` in turn, the last for ever. A function answers from the request."""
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
        """Passes a WebSocket through, since one address serves both at OpenAI."""
        place = urlsplit(self.server.sockets_go_to)
        with socket.create_connection((place.hostname, place.port)) as other:
            other.sendall(self.raw_requestline + self.headers.as_bytes(policy=HTTP))
            ends = {other: self.connection, self.connection: other}
            while data := (ready := select.select(ends, [], [])[0][0]).recv(65536):
                ends[ready].sendall(data)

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
        is_sound = isinstance(document, bytes)
        body = document if is_sound else json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "audio/wav" if is_sound else "application/json")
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
