"""What is at one moment of a call, in words."""

from textwrap import shorten

from voicelab_gui.analysis.replies import replies
from voicelab_gui.ui.plots.lanes import Marks

_LONGEST_TEXT = 200


def describe_moment(marks: Marks, at: float, reach: float, hidden: set[str]) -> str:
    """`reach` is how far off, in seconds, a thing that takes no time may be."""
    record, lines = marks.record, []
    for turn in record.turns:
        if turn.start - reach <= at <= turn.end + reach and turn.speaker not in hidden:
            waits = (
                f", after {reply.latency_ms:,} ms"
                for reply in replies(record)
                if reply.turn is turn
            )
            lines.append(
                f"Turn {turn.number}, {turn.speaker}: "
                f"{_when(turn.start, turn.end)}{next(waits, '')}"
            )
            texts = (("Intended", turn.intended), ("Heard", turn.heard))
            lines += [
                f"{name}: {shorten(text, _LONGEST_TEXT, placeholder='…')}"
                for name, text in texts
                if text
            ]
    for name, title, found in (
        ("pauses", "Pause", marks.gaps),
        ("overlaps", "Overlap", marks.overlaps),
    ):
        lines += [
            f"{title}, {each.first.speaker} then {each.second.speaker}: "
            f"{_when(each.start, each.end)}"
            for each in found
            if each.start <= at <= each.end and name not in hidden
        ]
    lines += [
        f"Tool at {call.at:.2f} s: {call.name[:_LONGEST_TEXT]}"
        for call in record.tool_calls
        if abs(call.at - at) <= 3 * reach
    ]
    return "\n".join(lines[:8])


def _when(start: float, end: float) -> str:
    return f"{start:.2f} to {end:.2f} s ({end - start:.2f} s)"
