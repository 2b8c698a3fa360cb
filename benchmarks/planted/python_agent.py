"""A Python agent that gives the replies in a file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any


class Scripted:
    """An agent that gives the replies of a JSON file, one for each turn."""

    def __init__(self, file: str) -> None:
        self._replies = iter(json.loads(Path(file).read_text(encoding="utf-8")))

    def reply(self, text: str, call: Any) -> Iterator[str]:
        reply = next(self._replies)
        for name, arguments in reply["tools"]:
            call.tool(name, **arguments)
        yield from [reply["text"]] if isinstance(reply["text"], str) else reply["text"]
        if reply["breaks"]:
            raise ConnectionError("the model's stream broke off")
        if reply["hangs_up"]:
            call.hang_up()
