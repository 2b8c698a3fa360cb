"""EVA's sets of calls that people rated, as questions to put to a judge."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voicelab_gui.core import events as ev
from voicelab_gui.core.errors import InputError, describe_error
from voicelab_gui.core.record import CallRecord
from voicelab_gui.importers.common.files import read_data_file
from voicelab_gui.importers.common.models import get_field, iter_records

_SPEAKERS: dict[str, ev.Speaker] = {"user": "caller", "agent": "agent", "assistant": "agent"}


@dataclass(frozen=True)
class LabelledExample:
    metric: str
    record: CallRecord
    label: float
    reply_turn: int | None = None
    """The turn that was rated, if it was not the whole call."""
    key_entity: str = ""
    """For a transcription: what it had to get right."""


def read_labelled_set(path: Path, instructions: str = "") -> list[list[LabelledExample]]:
    """The questions of each record that is not marked invalid. Raises InputError."""
    file, found = read_data_file(path), []
    for place, record in iter_records(file.data):
        try:
            if not get_field(record, "invalid") and (
                asked := [*_questions(record, path, instructions)]
            ):
                found.append(asked)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            where = f"{path}:{file.find_line(place) or 1}"
            raise InputError(
                f"{where}: This is not one of EVA's labelled records ({describe_error(error)})."
            ) from error
    if not found:
        raise InputError(f"{path} holds no labelled records.")
    return found


def _questions(record: Any, path: Path, instructions: str) -> Iterator[LabelledExample]:
    if "intended_turns" in record:
        raise InputError(f"{path.name} rates audio, which it does not hold.")
    if "conv_turns" in record:
        turns = record["conv_turns"]
        call = _call([{"event_type": each["role"], "utterance": each["content"]} for each in turns])
        for number, turn in enumerate(turns):
            if turn.get("expected_rating") is not None:
                yield LabelledExample("conciseness", call, float(turn["expected_rating"]), number)
    elif "user_tts" in record:
        for turn in (each for each in record["labels"] if each["entities"]):
            said, heard = (record[key][turn["turn_id"]] for key in ("user_tts", "transcription"))
            call = _call(
                [
                    {"event_type": "user", "utterance": said},
                    {"event_type": "agent", "utterance": heard.strip()},
                ]
            )
            for entity in turn["entities"]:
                yield LabelledExample(
                    "key-entities", call, float(entity["correct"]), key_entity=str(entity["value"])
                )
    else:
        trace, rating = record["trace"], float(record["expected_rating"])
        # The two sets have one shape, and only their names tell them apart.
        if "faithful" in path.stem.lower():
            now = (
                f"\nIt is now {record['current_date_time']}."
                if record.get("current_date_time")
                else ""
            )
            yield LabelledExample(
                "faithfulness", _call(trace, (instructions + now).strip()), rating
            )
        elif "progress" in path.stem.lower():
            yield LabelledExample("conversation-progression", _call(trace), rating)
        else:
            raise InputError(
                f'{path.name} needs "faithfulness" or "progression" in '
                "its name, to say what was rated."
            )


def _call(trace: list[Any], instructions: str = "") -> CallRecord:
    """A step's place in the trace stands in for its time."""
    brief = ev.Brief(agent_instructions=instructions)
    events: list[ev.Event] = [
        ev.CallStarted(at=0, mode="text", timed=False, brief=brief, tool_calls_visible=True)
    ]
    turn, waiting = 0, []
    for at, step in enumerate(trace):
        kind = step["event_type"].lower().removesuffix("_utterance")
        if kind == "tool_call":
            waiting.append(at)
            events.append(
                ev.ToolInvoked(
                    at=at, number=at, name=step["tool_name"], arguments=step.get("params")
                )
            )
        elif kind == "tool_response" and waiting:
            result = step.get("response")
            with suppress(TypeError, ValueError):
                result = json.loads(result)
            events.append(ev.ToolReturned(at=at, number=waiting.pop(0), result=result))
        elif kind in _SPEAKERS:
            events.append(ev.TurnStarted(at=at, turn=turn, speaker=_SPEAKERS[kind]))
            events.append(ev.TextArrived(at=at, turn=turn, text=step["utterance"]))
            turn += 1
    return CallRecord([*events, ev.CallEnded(at=len(trace), reason="hung_up", message="")])
