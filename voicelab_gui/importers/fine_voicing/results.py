"""Reads one of Fine Voicing's results as a call. It has words and scores, but no times or costs."""

import json
import re
from datetime import UTC, datetime
from typing import Any

from voicelab_gui.core import events as ev
from voicelab_gui.core.outcomes import Score, decide_verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.importers.common.base import ImportedCall, ImportSource
from voicelab_gui.importers.common.models import any_record_has_keys, get_field, get_normalised_keys
from voicelab_gui.importers.fine_voicing.models import FineVoicingResult, FineVoicingScore
from voicelab_gui.importers.fine_voicing.settings import PASS_THRESHOLD
from voicelab_gui.util.secrets import redact

_FILE_NAME = re.compile(r"(.+)-(\d{13})-result")


def is_result_file(data: Any) -> bool:
    messages = get_field(data, "conversation")
    is_scored = get_normalised_keys(get_field(data, "evaluation")) & {"conversation", "information"}
    return bool(is_scored) or any_record_has_keys(messages, 2, "role", "content")


def convert_result(source: ImportSource) -> None:
    source.data = redact(source.data)
    if not (result := source.parse_as(FineVoicingResult)):
        return
    record = CallRecord(events := _events(result))
    exchanges = [
        tuple(range(max(turn.number - 1, 0), turn.number + 1)) for turn in record.turns_by("agent")
    ]
    marks = result.evaluation.conversation.evaluation
    if len(marks) != len(exchanges):
        message = f"The scores ({len(marks)}) do not pair off with the replies ({len(exchanges)})."
        source.warn(("evaluation",), message, "They are kept, with no turns as evidence.")
        exchanges = [()] * len(marks)
    scores = {
        f"exchange {number}": _score(mark, turns)
        for number, (mark, turns) in enumerate(zip(marks, exchanges, strict=True), 1)
    }
    named = _FILE_NAME.fullmatch(source.path.stem)
    seconds = int(named[2]) / 1000 if named else source.path.stat().st_mtime
    held = datetime.fromtimestamp(seconds, UTC).astimezone()
    scenario = named[1] if named else source.path.stem
    if not source.draft.calls:
        message = f"Fine Voicing's results have no verdict. Here {PASS_THRESHOLD} of 5 passes."
        source.warn(("evaluation",), message, "They have no times or costs, so none are shown.")
    call = ImportedCall("Fine Voicing", scenario, held, events, decide_verdict(record, scores))
    source.draft.calls.append(call)


def _events(result: FineVoicingResult) -> list[ev.Event]:
    events: list[ev.Event] = [
        ev.CallStarted(
            at=0,
            mode="text",
            timed=False,
            how_to_show_tool_calls="Fine Voicing does not record them.",
        )
    ]
    spoken = (message for message in result.conversation if message.role != "system")
    for turn, message in enumerate(spoken):
        events += [
            ev.TurnStarted(
                at=0, turn=turn, speaker="caller" if message.role == "user" else "agent"
            ),
            ev.TextArrived(at=0, turn=turn, text=message.content),
            ev.TurnEnded(at=0, turn=turn, start=0, end=0),
        ]
    # Models were used at a price that nobody recorded, which is not the same as free.
    events.append(ev.ModelUsed(at=0, usage=ev.Usage(role="agent", model="not recorded")))
    if found := result.evaluation.information:
        text = found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)
        events.append(ev.Noted(at=0, text=f"Information collected: {text}"))
    return [*events, ev.CallEnded(at=0, reason="hung_up", message="Fine Voicing ended the call.")]


def _score(mark: FineVoicingScore, turns: tuple[int, ...]) -> Score:
    return Score(
        status="pass" if mark.score >= PASS_THRESHOLD else "fail",
        value=int(mark.score) if mark.score.is_integer() else mark.score,
        reason=f"{mark.score:g} of 5. {mark.explanation}".strip(),
        evidence=turns,
    )
