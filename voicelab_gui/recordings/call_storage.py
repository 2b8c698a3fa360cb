"""Stores an analysis as an ordinary call, so that every view and metric works on it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from voicelab_gui.core import events as ev
from voicelab_gui.core.outcomes import Score, Verdict, decide_verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.recordings.analysis import (
    LABELLED_BY_RULES,
    Finding,
    FindingKind,
    RecordingAnalysis,
    SpeakerSegment,
)
from voicelab_gui.recordings.findings import detect_findings, group_into_turns
from voicelab_gui.recordings.labelling_rules import RuleLabeller, is_backchannel
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.files import translate_write_errors
from voicelab_gui.util.secrets import redact_model

SCORE_NAMES: dict[FindingKind, str] = {
    "slow_response": "Slow replies",
    "pause": "Pauses",
    "overlap": "Overlaps",
    "repetition": "Repeats",
}
UNDETECTABLE_REASONS: dict[FindingKind, str] = {
    "slow_response": "Only one speaker was found.",
    "overlap": "The way the speakers were found may not see overlaps.",
    "repetition": "The recording was not transcribed.",
}
_OUTDATED = Score(status="error", reason="The speakers were corrected since. Score it again.")


def recompute_findings(analysis: RecordingAnalysis) -> RecordingAnalysis:
    """What a model said of a finding stands for as long as the finding does."""
    heard = {
        each.identity: each for each in analysis.findings if each.labelled_by != LABELLED_BY_RULES
    }
    rules = RuleLabeller(analysis)
    findings = [
        heard.get(each.identity) or rules.label(each)
        for each in detect_findings(analysis.segments, analysis.thresholds)
    ]
    sees = analysis.sees_overlaps or any(each.kind == "overlap" for each in findings)
    return analysis.model_copy(update={"findings": findings, "sees_overlaps": sees})


def save_as_call(analysis: RecordingAnalysis, folder: CallFolder) -> None:
    """In place of what the folder held. Other metrics' scores are kept aside, as outdated."""
    analysis = redact_model(analysis)
    before, earlier = RecordingAnalysis.load(folder.path), folder.load_verdict()
    held = before.tracks if before else analysis.tracks
    if held.get("caller") == analysis.agent:
        _swap_tracks(folder)
        held = {"caller": held["agent"], "agent": held["caller"]}
    analysis = analysis.model_copy(update={"tracks": held})
    analysis.save(folder.path)
    folder.replace_events(events := list(_events(analysis)))
    record = CallRecord(events)
    scores = {name: _score(analysis, kind, record) for kind, name in SCORE_NAMES.items()}
    others = {
        name: _OUTDATED.model_copy(update={"advisory": score.advisory})
        for name, score in (earlier.scores.items() if earlier else ())
        if name not in scores
    }
    verdict: Verdict = decide_verdict(record, scores | others)
    (folder.replace_verdict if others else folder.save_verdict)(verdict)


def _swap_tracks(folder: CallFolder) -> None:
    caller, agent, spare = (
        folder.track_path("caller"),
        folder.track_path("agent"),
        folder.path / "spare.wav",
    )
    with translate_write_errors(folder.path):
        for old, new in ((caller, spare), (agent, caller), (spare, agent)):
            old.replace(new)


def _events(analysis: RecordingAnalysis) -> Iterator[ev.Event]:
    yield ev.CallStarted(
        at=0,
        mode="voice",
        language=analysis.language,
        overlaps_visible=analysis.sees_overlaps,
    )
    yield ev.Unobserved(
        at=0,
        what="tool_calls",
        reason='A recording does not show tool calls. Mark the check "advisory".',
    )
    several = "Everybody but the agent is shown as the caller."
    for text in (
        analysis.speaker_summary,
        *analysis.warnings,
        *[several] * (len(analysis.speakers) > 2),
    ):
        yield ev.Noted(at=0, text=text)
    cuts_in = {(each.speaker, each.start): each for each in analysis.get_findings("overlap")}
    for number, turn in enumerate(group_into_turns(analysis.segments)):
        start, end = turn[0].start, max(each.end for each in turn)
        speaker: ev.Speaker = "agent" if turn[0].speaker == analysis.agent else "caller"
        yield ev.TurnStarted(at=start, turn=number, speaker=speaker)
        yield ev.TurnEnded(
            at=end,
            turn=number,
            start=start,
            end=end,
            spans=[(each.start, each.end) for each in turn],
            manner=_manner(turn, cuts_in.get((turn[0].speaker, start))),
        )
        if text := " ".join(filter(None, (each.text for each in turn))):
            yield ev.TurnHeard(at=end, turn=number, text=text)
    yield from (ev.ModelUsed(at=analysis.duration, usage=each) for each in analysis.usage)
    yield ev.CallEnded(at=analysis.duration, reason="hung_up", message="The recording ends here.")


def _manner(turn: Sequence[SpeakerSegment], overlap: Finding | None) -> ev.TurnManner:
    if not overlap:
        return "turn"
    is_inside = turn[-1].end <= overlap.end
    return "backchannel" if is_inside and is_backchannel(turn[0]) else "interruption"


def _score(analysis: RecordingAnalysis, kind: FindingKind, record: CallRecord) -> Score:
    """It fails for what is both the agent's and unnatural."""
    if not analysis.can_detect(kind):
        # Only a transcript is left out by choice. The rest was wanted, and could not be seen.
        is_chosen = kind == "repetition"
        return Score(
            status="not_applicable" if is_chosen else "error", reason=UNDETECTABLE_REASONS[kind]
        )
    own = [each for each in analysis.get_findings(kind) if each.speaker == analysis.agent]
    if not (bad := [each for each in own if each.label == "unnatural"]):
        if any(each.label is None for each in own):
            return Score(status="error", reason="The audio judge gave no usable label.")
        reason = f"{len(own):,} by the agent, all natural." if own else "None by the agent."
        return Score(status="pass", value=0, reason=reason)
    agents = record.turns_by("agent")
    ends = list(accumulate((turn.end for turn in agents), max))
    cited = (agents[min(bisect_right(ends, each.start), len(agents) - 1)].number for each in bad)
    worst = max(bad, key=lambda each: each.seconds)
    by = "by rule" if worst.labelled_by == LABELLED_BY_RULES else f"says {worst.labelled_by}"
    return Score(
        status="fail",
        value=len(bad),
        reason=f"{len(bad):,} unnatural, {by}. At {worst.start:.1f} s, {worst}.",
        evidence=tuple(dict.fromkeys(cited)),
        details=tuple(f"At {each.start:.1f} s, {each}. {each.reason}" for each in bad),
    )
