"""One of EVA's record folders, as the events of an ordinary call. Any file may be missing."""

import json
from bisect import bisect_right
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voicelab_gui.core import events as ev
from voicelab_gui.core.errors import InputError, describe
from voicelab_gui.core.events import Event, Speaker

_EVENT_FILES = ("user_simulator_events.jsonl", "elevenlabs_events.jsonl")
MARKS = ("result.json", "audit_log.json", "transcript.jsonl", *_EVENT_FILES)
_ENDINGS: dict[str, tuple[ev.EndReason, Speaker | None]] = {
    "goodbye": ("hung_up", "caller"),
    "transfer": ("hung_up", "agent"),
    "inactivity_timeout": ("no_reply", None),
    "timeout": ("time_limit", None),
    "time_limit_exceeded": ("time_limit", None),
}


@dataclass
class _Sound:
    speaker: Speaker
    start: float
    end: float
    said: list[str] = field(default_factory=list)
    heard: list[str] = field(default_factory=list)


def read_json(path: Path) -> Any:
    """None if there is no such file. A .jsonl file is a list. Raises InputError."""
    try:
        content = path.read_bytes()
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in content.splitlines() if line.strip()]
        return json.loads(content)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {describe(error)}.") from error


def record_events(folder: Path) -> list[Event]:
    """Raises InputError."""
    try:
        return _events(folder)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{folder} is not as EVA writes a record ({describe(error)}).") from error


def _events(folder: Path) -> list[Event]:
    logged: list[Any] = next(filter(None, (read_json(folder / name) for name in _EVENT_FILES)), [])
    audit = (read_json(folder / "audit_log.json") or {}).get("transcript", [])
    origin = min((int(each["timestamp"]) for each in (*logged, *audit)), default=0) / 1000
    sounds = _sounds(logged, audit, origin)
    events: list[Event] = [
        ev.CallStarted(
            at=0,
            mode="voice" if sounds else "text",
            timed=bool(sounds),
            initial_state=read_json(folder / "initial_scenario_db.json")
            if _final(folder)
            else None,
        )
    ]
    for number, sound in enumerate(sounds or _from_transcript(folder)):
        at, said, heard = sound.start, " ".join(sound.said), " ".join(sound.heard)
        events.append(ev.TurnStarted(at=at, turn=number, speaker=sound.speaker))
        events += [ev.TextArrived(at=at, turn=number, text=said)] * bool(said)
        events.append(ev.TurnEnded(at=sound.end, turn=number, start=at, end=sound.end))
        hearing = ev.AgentHeard if sound.speaker == "caller" else ev.TurnHeard
        events += [hearing(at=sound.end, turn=number, text=heard)] * bool(heard)
    events += _tool_calls(audit, origin if sounds else None)
    last = max(event.at for event in events)
    if _final(folder):
        events.append(ev.StateReported(at=last, state=read_json(folder / "final_scenario_db.json")))
    return [*events, _ending(folder, logged, last)]


def _final(folder: Path) -> bool:
    return (folder / "final_scenario_db.json").exists()


def _sounds(logged: list[Any], audit: list[Any], origin: float) -> list[_Sound]:
    sounds: list[_Sound] = []
    going: dict[Speaker, _Sound] = {}
    for event in logged:
        if (kind := event.get("event_type")) in ("audio_start", "audio_end"):
            who: Speaker = "caller" if event["user"].endswith("user") else "agent"
            at = event["audio_timestamp"] - origin
            if kind == "audio_start" and who not in going:
                sounds.append(going.setdefault(who, _Sound(who, at, at)))
            elif kind == "audio_end" and who in going:
                going.pop(who).end = at
    own = {who: [each for each in sounds if each.speaker == who] for who in ev.SPEAKERS}

    def sound_at(who: Speaker, entry: Any, *, coming: bool = False) -> _Sound:
        """The last to have begun; for words that are logged before their sound, the next."""
        at, theirs = int(entry["timestamp"]) / 1000 - origin, own[who] or [_Sound(who, 0, 0)]
        index = bisect_right(theirs, at, key=lambda sound: sound.start) - 1
        index += coming and (index < 0 or theirs[index].end < at)
        return theirs[min(max(index, 0), len(theirs) - 1)]

    for event in logged:
        if event.get("type") == "user_speech":
            sound_at("caller", event, coming=True).said.append(event["data"]["text"])
        elif event.get("type") == "assistant_speech":
            sound_at("agent", event).heard.append(event["data"]["text"])
    for entry in audit:
        if entry["message_type"] == "user":
            sound_at("caller", entry).heard.append(str(entry["value"]))
        elif entry["message_type"] == "assistant":
            sound_at("agent", entry, coming=True).said.append(str(entry["value"]))
    # The simulator's line opens now and then with nothing on it.
    return [each for each in sounds if each.speaker == "agent" or each.said or each.heard]


def _from_transcript(folder: Path) -> list[_Sound]:
    lines = read_json(folder / "transcript.jsonl") or []
    speakers: dict[str, Speaker] = {"user": "caller", "assistant": "agent"}
    return [
        _Sound(speakers[each["role"]], 0, 0, [each["content"]])
        for each in lines
        if each["role"] in speakers
    ]


def _tool_calls(audit: list[Any], origin: float | None) -> list[Event]:
    events: list[Event] = []
    waiting: list[tuple[str, int]] = []
    for number, entry in enumerate(audit):
        at, value = 0 if origin is None else int(entry["timestamp"]) / 1000 - origin, entry["value"]
        if entry["message_type"] == "tool_call":
            waiting.append((value["tool"], number))
            events.append(
                ev.ToolInvoked(
                    at=at, number=number, name=value["tool"], arguments=value.get("parameters")
                )
            )
        elif entry["message_type"] == "tool_response":
            for asked in [each for each in waiting if each[0] == value["tool"]][:1]:
                waiting.remove(asked)
                events.append(ev.ToolReturned(at=at, number=asked[1], result=value.get("response")))
    return events


def _ending(folder: Path, logged: list[Any], at: float) -> ev.CallEnded:
    result = read_json(folder / "result.json") or {}
    states = (each["data"] for each in reversed(logged) if each.get("type") == "connection_state")
    given = next((each.get("details", {}).get("reason") for each in states), None)
    why = given or result.get("conversation_ended_reason") or "no reason given"
    reason, by = _ENDINGS.get(why, ("hung_up" if result.get("completed") else "fault", None))
    message = f"EVA ended the call: {result.get('error') or why}."
    return ev.CallEnded(at=at, reason=reason, by=by, message=message)
