"""Formats the lines of a call's transcript for the terminal."""

import json

from rich.text import Text

from voicelab_gui.cli.printing.console import safe_text
from voicelab_gui.core.record import ToolCall, Turn
from voicelab_gui.util.text import format_timestamp


def format_transcript_entry(entry: Turn | ToolCall, *, timed: bool = True) -> Text:
    """Format a turn or tool call as one line. If `timed`, the line shows when it happened."""
    seconds = entry.start if isinstance(entry, Turn) else entry.at
    timestamp = f"{format_timestamp(seconds, 1):>8} " if timed else ""
    if isinstance(entry, Turn):
        label = f"{entry.number:>3} {timestamp}{entry.speaker:>6}  "
        return Text.assemble(
            safe_text(label, entry.speaker),
            safe_text(entry.text or "(not transcribed)"),
            safe_text(f"  ({entry.annotation})" if entry.annotation else "", "dim"),
        )
    arguments, result = (
        json.dumps(part, ensure_ascii=False) for part in (entry.arguments, entry.result)
    )
    return safe_text(f"    {timestamp}  tool  {entry.name} {arguments} -> {result}", "dim")


def format_heard_text(turn: Turn) -> Text:
    """Return the line that shows how speech-to-text transcribed a misheard turn."""
    return safe_text(f"{'transcribed as':>19}  {turn.heard}", "dim")
