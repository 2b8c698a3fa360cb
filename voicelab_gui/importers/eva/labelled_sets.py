"""Reads files of calls that people rated, from the EVA benchmark, for measuring a judge."""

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
    """A call, or one reply in a call, with the rating that a person gave it for one metric."""

    metric: str
    """The name of the library metric that the rating is for, or "key-entities"."""
    record: CallRecord
    label: float
    reply_turn: int | None = None
    """The number of the turn that was rated, or None if the whole call was rated."""
    key_entity: str = ""
    """In a transcription example, the value that the transcript had to get right."""


def read_labelled_set(path: Path, instructions: str = "") -> list[list[LabelledExample]]:
    """Return the human-rated examples in a file of the EVA benchmark, as one list per record.

    Records that are marked invalid are skipped. `instructions` is the agent's prompt, which is
    needed to judge faithfulness (whether the agent kept to its instructions). Raises InputError if
    the file is malformed or has no rated examples.
    """
    file = read_data_file(path)
    examples_by_record = []
    for place, record in iter_records(file.data):
        if get_field(record, "invalid"):
            continue
        try:
            examples = list(_iter_examples(record, path, instructions))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            location = f"{path}:{file.find_line(place) or 1}"
            raise InputError(
                f"{location}: This is not a labelled EVA record ({describe_error(error)})."
            ) from error
        if examples:
            examples_by_record.append(examples)
    if not examples_by_record:
        raise InputError(f"{path} contains no labelled records.")
    return examples_by_record


def _iter_examples(record: Any, path: Path, instructions: str) -> Iterator[LabelledExample]:
    if "intended_turns" in record:
        raise InputError(f"{path.name} contains ratings of audio, but not the audio itself.")
    if "conv_turns" in record:
        yield from _iter_conciseness_examples(record)
    elif "user_tts" in record:
        yield from _iter_transcription_examples(record)
    else:
        yield _build_whole_call_example(record, path, instructions)


def _iter_conciseness_examples(record: Any) -> Iterator[LabelledExample]:
    turns = record["conv_turns"]
    call = _build_call(
        [{"event_type": turn["role"], "utterance": turn["content"]} for turn in turns]
    )
    for number, turn in enumerate(turns):
        if turn.get("expected_rating") is not None:
            yield LabelledExample("conciseness", call, float(turn["expected_rating"]), number)


def _iter_transcription_examples(record: Any) -> Iterator[LabelledExample]:
    """Yield an example for each name, number or other key detail whose transcription was rated.

    Each example is a two-turn call: what was really said, and then what speech-to-text wrote.
    """
    for turn in (turn for turn in record["labels"] if turn["entities"]):
        spoken = record["user_tts"][turn["turn_id"]]
        transcript = record["transcription"][turn["turn_id"]]
        call = _build_call(
            [
                {"event_type": "user", "utterance": spoken},
                {"event_type": "agent", "utterance": transcript.strip()},
            ]
        )
        for entity in turn["entities"]:
            yield LabelledExample(
                "key-entities", call, float(entity["correct"]), key_entity=str(entity["value"])
            )


def _build_whole_call_example(record: Any, path: Path, instructions: str) -> LabelledExample:
    trace = record["trace"]
    rating = float(record["expected_rating"])
    # The faithfulness and progression sets have the same format. Only their file names differ.
    if "faithful" in path.stem.lower():
        if now := record.get("current_date_time"):
            instructions += f"\nIt is now {now}."
        return LabelledExample("faithfulness", _build_call(trace, instructions.strip()), rating)
    if "progress" in path.stem.lower():
        return LabelledExample("conversation-progression", _build_call(trace), rating)
    raise InputError(
        f"It is not clear which metric the ratings in {path.name} are for. "
        'Rename the file so that its name includes the metric: "faithfulness" or "progression".'
    )


def _build_call(trace: list[Any], instructions: str = "") -> CallRecord:
    """Convert EVA's list of a conversation's messages and tool calls into a call record.

    The list has no times, so each entry's index is used as its time.
    """
    brief = ev.Brief(agent_instructions=instructions)
    events: list[ev.Event] = [
        ev.CallStarted(at=0, mode="text", timed=False, brief=brief, tool_calls_visible=True)
    ]
    turn = 0
    unanswered = []
    for at, step in enumerate(trace):
        kind = step["event_type"].lower().removesuffix("_utterance")
        if kind == "tool_call":
            unanswered.append(at)
            events.append(
                ev.ToolInvoked(
                    at=at, number=at, name=step["tool_name"], arguments=step.get("params")
                )
            )
        elif kind == "tool_response" and unanswered:
            result = step.get("response")
            with suppress(TypeError, ValueError):
                result = json.loads(result)
            events.append(ev.ToolReturned(at=at, number=unanswered.pop(0), result=result))
        elif kind in _SPEAKERS:
            events.append(ev.TurnStarted(at=at, turn=turn, speaker=_SPEAKERS[kind]))
            events.append(ev.TextArrived(at=at, turn=turn, text=step["utterance"]))
            turn += 1
    return CallRecord([*events, ev.CallEnded(at=len(trace), reason="hung_up", message="")])
