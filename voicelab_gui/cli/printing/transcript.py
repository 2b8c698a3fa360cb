"""The lines of a transcript in the terminal, live or stored."""

import json

from rich.text import Text

from voicelab_gui.cli.printing.console import safe_text
from voicelab_gui.core.record import ToolCall, Turn


def format_transcript_entry(entry: Turn | ToolCall, *, timed: bool = True) -> Text:
    seconds = entry.start if isinstance(entry, Turn) else entry.at
    when = f"{seconds:6.1f} s " if timed else ""
    if isinstance(entry, Turn):
        label = f"{entry.number:>3} {when}{entry.speaker:>6}  "
        return Text.assemble(
            safe_text(label, entry.speaker),
            safe_text(entry.text or "(not transcribed)"),
            safe_text(f"  ({entry.annotation})" if entry.annotation else "", "dim"),
        )
    arguments, result = (
        json.dumps(part, ensure_ascii=False) for part in (entry.arguments, entry.result)
    )
    return safe_text(f"    {when}  tool  {entry.name} {arguments} -> {result}", "dim")


def format_heard_text(turn: Turn) -> Text:
    return safe_text(f"{'heard as':>19}  {turn.heard}", "dim")
