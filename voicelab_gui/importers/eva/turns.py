"""Who spoke when in one of EVA's records: from its metrics, its events or its transcript."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any

from voicelab_gui.core import events as ev
from voicelab_gui.core.events import Event, Speaker
from voicelab_gui.importers.eva.run_files import get_nested_dict

_SPEAKERS: dict[str, Speaker] = {"user": "caller", "assistant": "agent"}


@dataclass
class EvaTurn:
    speaker: Speaker
    start: float
    end: float
    intended_texts: list[str] = field(default_factory=list)
    transcribed_texts: list[str] = field(default_factory=list)
    spans: list[tuple[float, float]] = field(default_factory=list)
    exchange: str = ""
    """EVA's number for it, which the two sides share."""

    def to_events(self, number: int) -> list[Event]:
        at, said, heard = (
            self.start,
            " ".join(self.intended_texts),
            " ".join(self.transcribed_texts),
        )
        hearing = ev.AgentHeard if self.speaker == "caller" else ev.TurnHeard
        return [
            ev.TurnStarted(at=at, turn=number, speaker=self.speaker),
            *[ev.TextArrived(at=at, turn=number, text=said)] * bool(said),
            ev.TurnEnded(at=self.end, turn=number, start=at, end=self.end, spans=self.spans),
            *[hearing(at=self.end, turn=number, text=heard)] * bool(heard),
        ]


def read_turns_from_metrics(context: dict[str, Any], origin: float) -> list[EvaTurn]:
    sounds = []
    for role, who in _SPEAKERS.items():
        for exchange, times in get_nested_dict(context, f"audio_timestamps_{role}_turns").items():
            if spans := sorted((start - origin, end - origin) for start, end in times or ()):
                said, heard = (
                    [str(get_nested_dict(context, f"{kind}_{role}_turns").get(exchange) or "")]
                    for kind in ("intended", "transcribed")
                )
                sounds.append(
                    EvaTurn(
                        who, spans[0][0], max(end for _, end in spans), said, heard, spans, exchange
                    )
                )
    return sorted(sounds, key=lambda sound: sound.start)


def read_turns_from_transcript(lines: list[dict[str, Any]]) -> list[EvaTurn]:
    return [
        EvaTurn(_SPEAKERS[each["role"]], 0, 0, [str(each["content"])])
        for each in lines
        if each.get("role") in _SPEAKERS
    ]


def read_turns_from_events(logged: list[Any], audit: list[Any], origin: float) -> list[EvaTurn]:
    sounds: list[EvaTurn] = []
    going: dict[Speaker, EvaTurn] = {}
    for event in logged:
        if (kind := event.get("event_type")) in ("audio_start", "audio_end"):
            who: Speaker = "caller" if event["user"].endswith("user") else "agent"
            at = event["audio_timestamp"] - origin
            if kind == "audio_start" and who not in going:
                sounds.append(going.setdefault(who, EvaTurn(who, at, at)))
            elif kind == "audio_end" and who in going:
                going.pop(who).end = at
    own = {who: [each for each in sounds if each.speaker == who] for who in ev.SPEAKERS}

    def sound_at(who: Speaker, entry: Any, *, coming: bool = False) -> EvaTurn:
        """The last to have begun; for words that are logged before their sound, the next."""
        at, theirs = int(entry["timestamp"]) / 1000 - origin, own[who] or [EvaTurn(who, 0, 0)]
        index = bisect_right(theirs, at, key=lambda sound: sound.start) - 1
        index += coming and (index < 0 or theirs[index].end < at)
        return theirs[min(max(index, 0), len(theirs) - 1)]

    for event in logged:
        if event.get("type") == "user_speech":
            sound_at("caller", event, coming=True).intended_texts.append(
                event["data"]["text"] or ""
            )
        elif event.get("type") == "assistant_speech":
            sound_at("agent", event).transcribed_texts.append(event["data"]["text"] or "")
    for entry in audit:
        if entry["message_type"] == "user":
            sound_at("caller", entry).transcribed_texts.append(str(entry["value"]))
        elif entry["message_type"] == "assistant":
            sound_at("agent", entry, coming=True).intended_texts.append(str(entry["value"]))
    # The simulator's line opens now and then with nothing on it.
    return [
        each
        for each in sounds
        if each.speaker == "agent" or each.intended_texts or each.transcribed_texts
    ]
