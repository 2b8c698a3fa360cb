"""Tests the desktop bundle in dist/ by running calls, in another folder with no Python on PATH.

A module that PyInstaller missed is noticed only when it is imported, so the calls use each part of
the program.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path
from typing import Any

BUNDLE = Path(__file__).resolve().parent.parent / "dist/voicelab"
PROGRAM = BUNDLE / ("voicelab.exe" if os.name == "nt" else "voicelab")
LGPL_FILES = ("PySide6/__init__.py", "shiboken6/__init__.py", "soxr/__init__.py")
AGENT = "import sqlite3\n\ndef reply(text):\n    return 'Hello, caller.'\n"


class FakeModelHandler(BaseHTTPRequestHandler):
    """A stand-in for OpenAI's chat API, so that litellm has a model to call."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"index": 0, "delta": {"content": "Hello, caller."}, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_: Any) -> None:
        pass


def voicelab(folder: Path, *arguments: str) -> None:
    """Run a command of the bundle in `folder`, and exit if the command fails."""
    print("voicelab", *arguments, flush=True)
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("PYTHON")
    }
    environment |= {"PATH": str(folder), "VOICELAB_HOME": str(folder / "home")}
    if status := subprocess.call([PROGRAM, *arguments], cwd=folder, env=environment):
        sys.exit(f"The bundle is broken: the command above ended with status {status}.")


def write_suite(folder: Path, port: int) -> None:
    """Write a suite that calls a Python agent, and a model agent on the given port."""
    (folder / "agent.py").write_text(AGENT, encoding="utf-8")
    model = {"model": "openai/any", "api_base": f"http://127.0.0.1:{port}/v1"}
    agents = [
        {"name": "code", "type": "python", "source": "agent.py"},
        {"name": "model", "type": "model", "prompt": "Greet.", **model},
    ]
    scenario = {
        "name": "hello",
        "first_speaker": "caller",
        "caller": {"type": "script", "lines": ["Hello"]},
        "metrics": [{"name": "greets", "type": "contains", "text": "caller"}],
    }
    suite = {"version": 1, "kind": "suite", "name": "Check", "agents": agents}
    (folder / "suite.json").write_text(json.dumps(suite | {"scenarios": [scenario]}), "utf-8")


def main() -> None:
    """Check that the LGPL libraries can be replaced, and that the bundle can run calls."""
    if missing := [name for name in LGPL_FILES if not (BUNDLE / "_internal" / name).is_file()]:
        sys.exit(f"The bundle lacks files that the LGPL requires to be replaceable: {missing}")
    with (
        tempfile.TemporaryDirectory() as name,
        HTTPServer(("127.0.0.1", 0), FakeModelHandler) as server,
    ):
        folder = Path(name)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_suite(folder, server.server_port)
        voicelab(folder, "run", "suite.json", "--html", "report.html", "--junit", "junit.xml")
        voicelab(folder, "run", "suite.json", "--workers", "2", "--repeats", "2")
        if find_spec("piper"):
            voicelab(folder, "demo", "--no-window")
        server.shutdown()
    print(f"The bundle is in {BUNDLE}")


if __name__ == "__main__":
    main()
