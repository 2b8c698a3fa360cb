"""Imports a result of Fine Voicing, another testing tool, as a stored call.

The call has text and scores, but no times or costs.
"""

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
from voicelab_gui.util.text import format_count

# A result file is named after its test case and the Unix time in milliseconds.
_FILE_NAME = re.compile(r"(.+)-(\d{13})-result")


def is_result_file(data: Any) -> bool:
    """Return whether a parsed file is a test result from Fine Voicing, another testing tool."""
    messages = get_field(data, "conversation")
    is_scored = get_normalised_keys(get_field(data, "evaluation")) & {"conversation", "information"}
    return bool(is_scored) or any_record_has_keys(messages, 2, "role", "content")


def convert_result(source: ImportSource) -> None:
    """Import a result of Fine Voicing, another testing tool, as a call with a score per reply."""
    source.data = redact(source.data)
    if not (result := source.parse_as(FineVoicingResult)):
        return
    events = _build_events(result)
    record = CallRecord(events)
    exchanges = [
        tuple(range(max(turn.number - 1, 0), turn.number + 1)) for turn in record.turns_by("agent")
    ]
    ratings = result.evaluation.conversation.evaluation
    if len(ratings) != len(exchanges):
        source.warn(
            ("evaluation",),
            f"This result has {format_count(len(ratings), 'score')} "
            f"for {format_count(len(exchanges), 'agent turn')}.",
            "The scores were imported. Because the counts differ, they are not linked to turns.",
        )
        exchanges = [() for _ in ratings]
    scores = {
        f"exchange {number}": _build_score(rating, turns)
        for number, (rating, turns) in enumerate(zip(ratings, exchanges, strict=True), 1)
    }
    name_match = _FILE_NAME.fullmatch(source.path.stem)
    timestamp = int(name_match[2]) / 1000 if name_match else source.path.stat().st_mtime
    started_at = datetime.fromtimestamp(timestamp, UTC).astimezone()
    scenario = name_match[1] if name_match else source.path.stem
    if not source.draft.calls:
        source.warn(
            ("evaluation",),
            "Fine Voicing's results do not say whether a call passed. "
            f"Voice Lab counts a score of at least {PASS_THRESHOLD} out of 5 as a pass.",
            "The results also have no times or costs, so none are shown.",
        )
    verdict = decide_verdict(record, scores)
    source.draft.calls.append(ImportedCall("Fine Voicing", scenario, started_at, events, verdict))


def _build_events(result: FineVoicingResult) -> list[ev.Event]:
    # The imported run's id is a hash of these events, so their texts must stay byte for byte.
    # Otherwise, importing the same file again would create a duplicate run.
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
    # This usage has no price, so the call's cost is shown as unknown instead of zero.
    events.append(ev.ModelUsed(at=0, usage=ev.Usage(role="agent", model="not recorded")))
    if information := result.evaluation.information:
        if not isinstance(information, str):
            information = json.dumps(information, ensure_ascii=False)
        events.append(ev.Noted(at=0, text=f"Information collected: {information}"))
    return [*events, ev.CallEnded(at=0, reason="hung_up", message="Fine Voicing ended the call.")]


def _build_score(rating: FineVoicingScore, turns: tuple[int, ...]) -> Score:
    # The score's name and reason are hashed into the imported run's id, so they must not change.
    return Score(
        status="pass" if rating.score >= PASS_THRESHOLD else "fail",
        value=int(rating.score) if rating.score.is_integer() else rating.score,
        reason=f"{rating.score:g} of 5. {rating.explanation}".strip(),
        evidence=turns,
    )
