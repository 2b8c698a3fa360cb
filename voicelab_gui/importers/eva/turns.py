"""Works out the turns of an EVA call from its metrics, its event logs or its transcript."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any

from voicelab_gui.core import events as ev
from voicelab_gui.core.events import Event, Speaker
from voicelab_gui.importers.eva.run_files import get_nested_dict

_SPEAKERS: dict[str, Speaker] = {"user": "caller", "assistant": "agent"}


@dataclass
class EvaTurn:
    """One speaker's turn in a call that the EVA benchmark made, timed in seconds from its start."""

    speaker: Speaker
    start: float
    end: float
    intended_texts: list[str] = field(default_factory=list)
    """The text that the speaker sent to text-to-speech."""
    transcribed_texts: list[str] = field(default_factory=list)
    """The other party's transcript of the turn."""
    spans: list[tuple[float, float]] = field(default_factory=list)
    exchange: str = ""
    """EVA's turn number, which a caller's turn shares with the agent's reply."""

    def to_events(self, number: int) -> list[Event]:
        """Return the events for this turn, with `number` as its turn number in the call."""
        events: list[Event] = [ev.TurnStarted(at=self.start, turn=number, speaker=self.speaker)]
        if intended := " ".join(self.intended_texts):
            events.append(ev.TextArrived(at=self.start, turn=number, text=intended))
        events.append(
            ev.TurnEnded(at=self.end, turn=number, start=self.start, end=self.end, spans=self.spans)
        )
        if transcript := " ".join(self.transcribed_texts):
            event_type = ev.AgentHeard if self.speaker == "caller" else ev.TurnHeard
            events.append(event_type(at=self.end, turn=number, text=transcript))
        return events


def read_turns_from_metrics(context: dict[str, Any], origin: float) -> list[EvaTurn]:
    """Return a call's turns from the "context" section of the EVA benchmark's metrics.json.

    Times are measured from `origin`, which is a Unix time.
    """
    turns = []
    for role, speaker in _SPEAKERS.items():
        intended = get_nested_dict(context, f"intended_{role}_turns")
        transcribed = get_nested_dict(context, f"transcribed_{role}_turns")
        for exchange, times in get_nested_dict(context, f"audio_timestamps_{role}_turns").items():
            if spans := sorted((start - origin, end - origin) for start, end in times or ()):
                turn = EvaTurn(
                    speaker,
                    start=spans[0][0],
                    end=max(end for _, end in spans),
                    intended_texts=[str(intended.get(exchange) or "")],
                    transcribed_texts=[str(transcribed.get(exchange) or "")],
                    spans=spans,
                    exchange=exchange,
                )
                turns.append(turn)
    return sorted(turns, key=lambda turn: turn.start)


def read_turns_from_transcript(lines: list[dict[str, Any]]) -> list[EvaTurn]:
    """Return the turns in EVA's transcript.jsonl. They have text, but all their times are 0."""
    return [
        EvaTurn(_SPEAKERS[line["role"]], 0, 0, [str(line["content"])])
        for line in lines
        if line.get("role") in _SPEAKERS
    ]


def read_turns_from_events(
    simulator_log: list[Any], audit_log: list[Any], origin: float
) -> list[EvaTurn]:
    """Rebuild a call's turns from the logs of EVA's simulated caller and of the agent.

    Times are measured from `origin`, which is a Unix time.
    """
    turns = _read_audio_turns(simulator_log, origin)
    turns_by_speaker = {
        speaker: [turn for turn in turns if turn.speaker == speaker] for speaker in ev.SPEAKERS
    }

    def find_turn(speaker: Speaker, entry: Any, *, precedes_audio: bool = False) -> EvaTurn:
        """Return the turn of `speaker` in which the text of a log entry was spoken.

        This is normally the last turn that started before the entry was logged. Set
        `precedes_audio` for text that is logged before it is spoken: an entry logged between two
        turns then belongs to the later turn.
        """
        at = int(entry["timestamp"]) / 1000 - origin
        candidates = turns_by_speaker[speaker] or [EvaTurn(speaker, 0, 0)]
        index = bisect_right(candidates, at, key=lambda turn: turn.start) - 1
        if precedes_audio and (index < 0 or candidates[index].end < at):
            index += 1
        return candidates[min(max(index, 0), len(candidates) - 1)]

    for event in simulator_log:
        if event.get("type") == "user_speech":
            turn = find_turn("caller", event, precedes_audio=True)
            turn.intended_texts.append(event["data"]["text"] or "")
        elif event.get("type") == "assistant_speech":
            find_turn("agent", event).transcribed_texts.append(event["data"]["text"] or "")
    for entry in audit_log:
        if entry["message_type"] == "user":
            find_turn("caller", entry).transcribed_texts.append(str(entry["value"]))
        elif entry["message_type"] == "assistant":
            turn = find_turn("agent", entry, precedes_audio=True)
            turn.intended_texts.append(str(entry["value"]))
    # The simulated caller sometimes logs audio in which nothing is said, which is not a turn.
    return [
        turn
        for turn in turns
        if turn.speaker == "agent" or turn.intended_texts or turn.transcribed_texts
    ]


def _read_audio_turns(simulator_log: list[Any], origin: float) -> list[EvaTurn]:
    """Return when each turn was spoken, from the log of the EVA benchmark's simulated caller.

    Each pair of "audio_start" and "audio_end" events gives one turn, which has no text.
    """
    turns: list[EvaTurn] = []
    open_turns: dict[Speaker, EvaTurn] = {}
    for event in simulator_log:
        if (kind := event.get("event_type")) in ("audio_start", "audio_end"):
            speaker: Speaker = "caller" if event["user"].endswith("user") else "agent"
            at = event["audio_timestamp"] - origin
            if kind == "audio_start" and speaker not in open_turns:
                open_turns[speaker] = EvaTurn(speaker, at, at)
                turns.append(open_turns[speaker])
            elif kind == "audio_end" and speaker in open_turns:
                open_turns.pop(speaker).end = at
    return turns
