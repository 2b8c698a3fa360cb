"""The lines of a transcript in the terminal, live or stored."""

import json

from rich.text import Text

from voicelab_gui.cli.output import plain
from voicelab_gui.core.record import ToolCall, Turn


def entry_line(entry: Turn | ToolCall, *, timed: bool = True) -> Text:
    seconds = entry.start if isinstance(entry, Turn) else entry.at
    when = f"{seconds:6.1f} s " if timed else ""
    if isinstance(entry, Turn):
        label = f"{entry.number:>3} {when}{entry.speaker:>6}  "
        return Text.assemble(
            plain(label, entry.speaker),
            plain(entry.text or "(not transcribed)"),
            plain(f"  ({entry.remark})" if entry.remark else "", "dim"),
        )
    arguments, result = (
        json.dumps(part, ensure_ascii=False) for part in (entry.arguments, entry.result)
    )
    return plain(f"    {when}  tool  {entry.name} {arguments} -> {result}", "dim")


def heard_line(turn: Turn) -> Text:
    return plain(f"{'heard as':>19}  {turn.heard}", "dim")
