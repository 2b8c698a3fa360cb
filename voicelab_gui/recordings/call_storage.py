"""Stores a recording's analysis as an ordinary call, so that every view and metric works on it."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from voicelab_gui.analysis.conversation import Conversation
from voicelab_gui.analysis.spans import group_into_turns
from voicelab_gui.core import events as ev
from voicelab_gui.core.outcomes import Score, decide_verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.recordings.analysis import (
    LABELLED_BY_RULES,
    Finding,
    FindingKind,
    RecordingAnalysis,
)
from voicelab_gui.recordings.findings import detect_findings
from voicelab_gui.recordings.labelling_rules import RuleLabeller
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.files import translate_write_errors
from voicelab_gui.util.secrets import redact_model
from voicelab_gui.util.text import format_count, format_duration, format_timestamp

SCORE_NAMES: dict[FindingKind, str] = {
    "slow_response": "Slow replies",
    "pause": "Pauses",
    "overlap": "Overlaps",
    "repetition": "Repeats",
}
UNDETECTABLE_REASONS: dict[FindingKind, str] = {
    "slow_response": "Only one speaker was found.",
    "overlap": "The method that identified the speakers may not detect overlapping speech.",
    "repetition": "The recording was not transcribed.",
}
_OUTDATED_SCORE = Score(
    status="error",
    reason="The speakers were corrected after this metric was scored. Score the call again.",
)


def recompute_findings(analysis: RecordingAnalysis) -> RecordingAnalysis:
    """Return the analysis with its slow replies, pauses, overlaps and repeats detected again.

    An unchanged finding keeps the "natural" or "unnatural" label that an audio model gave it. The
    other findings are labelled by the built-in rules.
    """
    judged = {
        finding.identity: finding
        for finding in analysis.findings
        if finding.labelled_by != LABELLED_BY_RULES
    }
    rules = RuleLabeller(analysis)
    findings = [
        judged.get(finding.identity) or rules.label(finding)
        for finding in detect_findings(analysis.segments, analysis.thresholds)
    ]
    sees_overlaps = analysis.sees_overlaps or any(finding.kind == "overlap" for finding in findings)
    return analysis.model_copy(update={"findings": findings, "sees_overlaps": sees_overlaps})


def save_as_call(analysis: RecordingAnalysis, folder: CallFolder) -> None:
    """Write an analysis to a call's folder, replacing the call's events and verdict.

    Each kind of finding gets a score. Any scores from other metrics are now out of date, so they
    become errors that ask for the call to be scored again. The previous verdict is kept as a
    backup.
    """
    analysis = redact_model(analysis)
    previous_analysis = RecordingAnalysis.load(folder.path)
    previous_verdict = folder.load_verdict()
    tracks = previous_analysis.tracks if previous_analysis else analysis.tracks
    if tracks.get("caller") == analysis.agent:
        _swap_tracks(folder)
        tracks = {"caller": tracks["agent"], "agent": tracks["caller"]}
    analysis = analysis.model_copy(update={"tracks": tracks})
    analysis.save(folder.path)
    events = list(_build_events(analysis, Conversation(build_record(analysis)).manners))
    folder.replace_events(events)
    record = CallRecord(events)
    scores = {name: _score_findings(analysis, kind, record) for kind, name in SCORE_NAMES.items()}
    outdated_scores = {
        name: _OUTDATED_SCORE.model_copy(update={"advisory": score.advisory})
        for name, score in (previous_verdict.scores.items() if previous_verdict else ())
        if name not in scores
    }
    verdict = decide_verdict(record, scores | outdated_scores)
    if outdated_scores:
        folder.replace_verdict(verdict)
    else:
        folder.save_verdict(verdict)


def _swap_tracks(folder: CallFolder) -> None:
    caller = folder.track_path("caller")
    agent = folder.track_path("agent")
    spare = folder.path / "spare.wav"
    with translate_write_errors(folder.path):
        for old, new in ((caller, spare), (agent, caller), (spare, agent)):
            old.replace(new)


def build_record(analysis: RecordingAnalysis) -> CallRecord:
    """Convert a recording's analysis to a call record, so that it is timed like a live call."""
    return CallRecord(list(_build_events(analysis, {})))


def _build_events(
    analysis: RecordingAnalysis, manners: Mapping[int, ev.TurnManner]
) -> Iterator[ev.Event]:
    """Yield the call events for a recording.

    `manners` maps a turn's number to its type, such as "interruption".
    """

    def get_side(speaker: str) -> ev.Speaker:
        return "agent" if speaker == analysis.agent else "caller"

    yield ev.CallStarted(
        at=0,
        mode="voice",
        language=analysis.language,
        overlaps_visible=analysis.sees_overlaps,
    )
    yield ev.Unobserved(
        at=0,
        what="tool_calls",
        reason='A recording does not show tool calls. Mark the metric "advisory".',
    )
    notes = [analysis.speaker_summary, *analysis.warnings]
    if analysis.speaker_doubt:
        yield ev.Unobserved(at=0, what="speakers", reason=analysis.speaker_doubt)
        notes.append(analysis.speaker_doubt)
    if len(analysis.speakers) > 2:
        notes.append("Every speaker except the agent is shown as the caller.")
    yield from (ev.Noted(at=0, text=note) for note in notes)
    for number, turn in enumerate(group_into_turns(analysis.segments)):
        start = turn[0].start
        end = max(segment.end for segment in turn)
        yield ev.TurnStarted(at=start, turn=number, speaker=get_side(turn[0].speaker))
        yield ev.TurnEnded(
            at=end,
            turn=number,
            start=start,
            end=end,
            spans=[(segment.start, segment.end) for segment in turn],
            sibilant_starts=[segment.start for segment in turn if segment.has_sibilant_start],
            manner=manners.get(number, "turn"),
        )
        texts = [segment.text for segment in turn]
        if text := " ".join(filter(None, texts)):
            yield ev.TurnHeard(at=end, turn=number, text=text, span_texts=texts)
    for sound in analysis.sounds:
        yield ev.SoundHeard(
            at=sound.end, speaker=get_side(sound.speaker), start=sound.start, end=sound.end
        )
    yield from (ev.ModelUsed(at=analysis.duration, usage=usage) for usage in analysis.usage)
    yield ev.CallEnded(at=analysis.duration, reason="hung_up", message="The recording ends here.")


def _score_findings(analysis: RecordingAnalysis, kind: FindingKind, record: CallRecord) -> Score:
    """Score the agent on one kind of finding in a recording, such as pauses or overlaps.

    The score fails if the agent caused such a finding and it was labelled unnatural. The score for
    slow replies also fails if the agent left a question unanswered.
    """
    if not analysis.can_detect(kind):
        # Skipping the transcript is the user's choice. Any other undetectable kind is an error.
        return Score(
            status="not_applicable" if kind == "repetition" else "error",
            reason=UNDETECTABLE_REASONS[kind],
        )
    if analysis.speaker_doubt:
        return Score(status="error", reason=analysis.speaker_doubt)
    findings = [
        finding for finding in analysis.get_findings(kind) if finding.speaker == analysis.agent
    ]
    if unnatural := [finding for finding in findings if finding.label == "unnatural"]:
        return _build_failing_score(unnatural, record)
    if kind == "slow_response" and (silences := _find_unanswered_questions(analysis)):
        return _build_unanswered_score(silences, record)
    if any(finding.label is None for finding in findings):
        return Score(
            status="error",
            reason="The audio judge did not say whether a finding was natural or unnatural.",
        )
    if findings:
        count = format_count(len(findings), "finding")
        reason = f"The agent caused {count} of this kind, and none was unnatural."
    else:
        reason = f"The agent caused no {SCORE_NAMES[kind].lower()}."
    return Score(status="pass", value=0, reason=reason)


def _build_failing_score(unnatural: Sequence[Finding], record: CallRecord) -> Score:
    """Return a failing score for the pauses or other findings that were labelled unnatural.

    As evidence, the score points to the agent's turn during or after each finding.
    """
    turns = record.turns_by("agent")
    ends = list(accumulate((turn.end for turn in turns), max))
    cited_turns = (
        turns[min(bisect_right(ends, finding.start), len(turns) - 1)].number
        for finding in unnatural
    )
    longest = max(unnatural, key=lambda finding: finding.seconds)
    is_by_rules = longest.labelled_by == LABELLED_BY_RULES
    labeller = "the built-in rules" if is_by_rules else longest.labelled_by
    return Score(
        status="fail",
        value=len(unnatural),
        reason=(
            f"{_describe_with_time(longest)} According to {labeller}, the agent caused "
            f"{format_count(len(unnatural), 'unnatural finding')} of this kind."
        ),
        evidence=tuple(dict.fromkeys(cited_turns)),
        details=tuple(f"{_describe_with_time(finding)} {finding.reason}" for finding in unnatural),
    )


def _find_unanswered_questions(analysis: RecordingAnalysis) -> list[Finding]:
    """Return each long silence in which the caller waited for an answer and got none.

    These are not reported as slow replies, because no reply came: the caller spoke again or the
    recording ended. With three or more speakers the question may not be for the agent, so the
    result is then empty.
    """
    if len(analysis.speakers) != 2:
        return []
    last = max(analysis.segments, key=lambda segment: segment.end)
    final = Finding(kind="pause", start=last.end, end=analysis.duration, speaker=last.speaker)
    silences = [*analysis.get_findings("pause"), final]
    return list(filter(RuleLabeller(analysis).is_unanswered_question, silences))


def _build_unanswered_score(silences: Sequence[Finding], record: CallRecord) -> Score:
    """Return a failing score whose evidence is the turns with the caller's unanswered questions."""
    cited_turns = (
        max(turn.number for turn in record.turns_by("caller") if turn.start <= silence.start)
        for silence in silences
    )
    details = tuple(
        f"At {format_timestamp(silence.start, 1)}, the caller asked a question and waited "
        f"{format_duration(silence.seconds)}, but the agent did not answer."
        for silence in silences
    )
    return Score(
        status="fail",
        value=len(silences),
        reason=details[0],
        evidence=tuple(dict.fromkeys(cited_turns)),
        details=details,
        by_absence=True,
    )


def _describe_with_time(finding: Finding) -> str:
    return f"At {format_timestamp(finding.start, 1)}, {finding}."
