"""The suites that put Voice Lab under load."""

import json
from pathlib import Path
from typing import Any

LINES = ("Hello, I have an order", "It is number 4417", "Thanks, goodbye")
CHECKS = ("order", "4417", "goodbye")
"""The word that the echo of each line must contain."""


def write_suite(folder: Path, name: str, **fields: Any) -> Path:
    """Write a suite with these fields into `folder`, and return its path."""
    suite = {"version": 1, "kind": "suite", "name": name, "seed": 1, **fields}
    (path := folder / f"{name}.json").write_text(json.dumps(suite), encoding="utf-8")
    return path


def three_turns(name: str = "Three turns", first_line: str = LINES[0]) -> dict[str, Any]:
    """Return a scripted scenario of three lines, with a metric for the echo of each line."""
    return {
        "name": name,
        "first_speaker": "caller",
        "caller": {"type": "script", "lines": [first_line, *LINES[1:]]},
        "metrics": [{"name": text, "type": "contains", "text": text} for text in CHECKS],
    }


def http_agent(host: str) -> dict[str, Any]:
    """Return the settings of an `http` agent that calls desk.py at `host`."""
    return {"name": "Desk", "type": "http", "url": f"http://{host}/agent"}


def model_agent(host: str) -> dict[str, Any]:
    """Return the settings of a `model` agent that calls desk.py at `host`."""
    place = {"model": "openai/desk", "api_base": f"http://{host}/v1"}
    return {"name": "Desk", "type": "model", "prompt": "You take orders.", **place}
