"""Finding a judge's answer in whatever it wrote around it."""

import json
import re
from collections.abc import Iterator
from typing import Any

_REASONING = re.compile(r"\A\s*<(think|thinking)>.*?(</\1>|\Z)", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')
_LONGEST_REPLY = 200_000


def find_answer(reply: str, key: str) -> dict[str, Any] | None:
    """The JSON object that holds `key`. None if there is none, or several that disagree."""
    answers = [
        found for found in _objects(_REASONING.sub("", reply[:_LONGEST_REPLY])) if key in found
    ]
    if not answers or any(answer[key] != answers[0][key] for answer in answers):
        return None
    return answers[-1]


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, position = json.JSONDecoder(strict=False), 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = decoder.raw_decode(text, start.start())
            yield {name.strip().lower(): value for name, value in found.items()}
        except json.JSONDecodeError as error:
            position = max(error.pos, start.end())
        except (RecursionError, ValueError):
            return
