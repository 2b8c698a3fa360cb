"""Stores an analysis as an ordinary call, so that every view and metric works on it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from voicelab_gui.core import events as ev
from voicelab_gui.core.files import writing
from voicelab_gui.core.outcomes import Score, Verdict, decide
from voicelab_gui.core.record import CallRecord
from voicelab_gui.core.secrets import scrubbed
from voicelab_gui.recordings.analysis import RULES, Analysis, Finding, Kind, Segment
from voicelab_gui.recordings.findings import find_all, turns
from voicelab_gui.recordings.rules import Rules, is_backchannel
from voicelab_gui.store.calls import CallFolder

SCORE_NAMES: dict[Kind, str] = {
    "slow_response": "Slow replies",
    "pause": "Pauses",
    "overlap": "Overlaps",
    "repetition": "Repeats",
}
WHY_UNSEEN: dict[Kind, str] = {
    "slow_response": "Only one speaker was found.",
    "overlap": "The way the speakers were found may not see overlaps.",
    "repetition": "The recording was not transcribed.",
}
_OUTDATED = Score(status="error", reason="The speakers were corrected since. Score it again.")


def with_findings(analysis: Analysis) -> Analysis:
    """What a model said of a finding stands for as long as the finding does."""
    heard = {each.identity: each for each in analysis.findings if each.labelled_by != RULES}
    rules = Rules(analysis)
    findings = [
        heard.get(each.identity) or rules.label(each)
        for each in find_all(analysis.segments, analysis.thresholds)
    ]
    sees = analysis.sees_overlaps or any(each.kind == "overlap" for each in findings)
    return analysis.model_copy(update={"findings": findings, "sees_overlaps": sees})


def store(analysis: Analysis, folder: CallFolder) -> None:
    """In place of what the folder held. Other metrics' scores are kept aside, as outdated."""
    analysis = scrubbed(analysis)
    before, earlier = Analysis.load(folder.path), folder.verdict()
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
    verdict: Verdict = decide(record, scores | others)
    (folder.replace_verdict if others else folder.save_verdict)(verdict)


def _swap_tracks(folder: CallFolder) -> None:
    caller, agent, spare = folder.track("caller"), folder.track("agent"), folder.path / "spare.wav"
    with writing(folder.path):
        for old, new in ((caller, spare), (agent, caller), (spare, agent)):
            old.replace(new)


def _events(analysis: Analysis) -> Iterator[ev.Event]:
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
    for text in (analysis.account, *analysis.warnings, *[several] * (len(analysis.speakers) > 2)):
        yield ev.Noted(at=0, text=text)
    cuts_in = {(each.speaker, each.start): each for each in analysis.of_kind("overlap")}
    for number, turn in enumerate(turns(analysis.segments)):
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


def _manner(turn: Sequence[Segment], overlap: Finding | None) -> ev.Manner:
    if not overlap:
        return "turn"
    is_inside = turn[-1].end <= overlap.end
    return "backchannel" if is_inside and is_backchannel(turn[0]) else "interruption"


def _score(analysis: Analysis, kind: Kind, record: CallRecord) -> Score:
    """It fails for what is both the agent's and unnatural."""
    if not analysis.can_see(kind):
        # Only a transcript is left out by choice. The rest was wanted, and could not be seen.
        is_chosen = kind == "repetition"
        return Score(status="not_applicable" if is_chosen else "error", reason=WHY_UNSEEN[kind])
    own = [each for each in analysis.of_kind(kind) if each.speaker == analysis.agent]
    if not (bad := [each for each in own if each.label == "unnatural"]):
        if any(each.label is None for each in own):
            return Score(status="error", reason="The audio judge gave no usable label.")
        reason = f"{len(own):,} by the agent, all natural." if own else "None by the agent."
        return Score(status="pass", value=0, reason=reason)
    agents = record.turns_by("agent")
    ends = list(accumulate((turn.end for turn in agents), max))
    cited = (agents[min(bisect_right(ends, each.start), len(agents) - 1)].number for each in bad)
    worst = max(bad, key=lambda each: each.seconds)
    by = "by rule" if worst.labelled_by == RULES else f"says {worst.labelled_by}"
    return Score(
        status="fail",
        value=len(bad),
        reason=f"{len(bad):,} unnatural, {by}. At {worst.start:.1f} s, {worst}.",
        evidence=tuple(dict.fromkeys(cited)),
        details=tuple(f"At {each.start:.1f} s, {each}. {each.reason}" for each in bad),
    )
