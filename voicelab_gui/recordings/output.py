"""An analysis as JSON: Voice Lab's own, and with Replay's keys."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from voicelab_gui.recordings.analysis import KIND_NAMES, RULES, Analysis, Finding
from voicelab_gui.recordings.findings import plain, responses

COLUMNS = (
    "Unnatural",
    "Slow replies",
    "Pauses",
    "Overlaps",
    "Repeats",
    "Agent's mean",
    "Agent's worst",
)


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{rest:04.1f}"


def cells(analysis: Analysis) -> list[str]:
    """For each of COLUMNS."""
    found = summary(analysis)
    counts = (found[key] for key in ("unnatural", *(f"{kind}s" for kind in KIND_NAMES)))
    waits = (found[f"agent_{which}_latency_ms"] for which in ("mean", "worst"))
    return [
        *("unknown" if count is None else f"{count:,}" for count in counts),
        *("–" if ms is None else f"{ms:,} ms" for ms in waits),
    ]


def badness(analysis: Analysis) -> tuple[int, float]:
    """Its unnatural findings, and how long they last together."""
    bad = [each for each in analysis.findings if each.label == "unnatural"]
    return len(bad), round(sum(each.seconds for each in bad), 3)


def summary(analysis: Analysis) -> dict[str, Any]:
    """A count is None where the method could not have found any."""
    waits = [
        each.seconds for each in responses(analysis.segments) if each.speaker == analysis.agent
    ]
    return {
        **{
            f"{kind}s": len(analysis.of_kind(kind)) if analysis.can_see(kind) else None
            for kind in KIND_NAMES
        },
        "unnatural": badness(analysis)[0],
        "agent_mean_latency_ms": round(1000 * fmean(waits)) if waits else None,
        "agent_worst_latency_ms": round(1000 * max(waits)) if waits else None,
    }


def as_json(analysis: Analysis) -> dict[str, Any]:
    def common(each: Finding) -> dict[str, Any]:
        wanted = {"start", "end", "speaker", "label", "reason", "labelled_by"}
        return each.model_dump(include=wanted if each.reason else {"start", "end", "speaker"})

    slow = {each.start: each for each in analysis.of_kind("slow_response")}
    facts = {"source", "duration", "method", "agent", "agent_is_guess", "sees_overlaps", "warnings"}
    return analysis.model_dump(include=facts) | {
        "speakers": analysis.speakers,
        "summary": summary(analysis),
        "segments": [each.model_dump() | {"text": each.text} for each in analysis.segments],
        "responses": [
            common(slow.get(each.start, each))
            | {
                "after": each.others[0],
                "latency_ms": round(1000 * each.seconds),
                "slow": each.start in slow,
            }
            for each in responses(analysis.segments)
        ],
        "pauses": [common(each) for each in analysis.of_kind("pause")],
        "overlaps": [
            common(each) | {"interrupted": each.others, "speakers": each.everyone}
            for each in analysis.of_kind("overlap")
        ],
        "repetitions": [
            common(each) | {"text": each.text, "count": each.count}
            for each in analysis.of_kind("repetition")
        ],
    }


def as_replay(analysis: Analysis) -> dict[str, Any]:
    slow = sorted(analysis.of_kind("slow_response"), key=lambda each: -each.seconds)
    pauses, overlaps = analysis.of_kind("pause"), analysis.of_kind("overlap")
    repeats = sorted(analysis.of_kind("repetition"), key=lambda each: (-each.count, -each.words))
    gaps, lengths = [*slow, *pauses], defaultdict(list)
    for gap in gaps:
        lengths[_charged(gap)[0]].append(gap.seconds)
    latency: dict[str, Any] = {
        "total_events": len(gaps),
        "slow_responses": len(slow),
        "intra_speaker_pauses": len(pauses),
    }
    if gaps:
        latency["average_latency"] = {who: round(fmean(each), 3) for who, each in lengths.items()}
        latency["max_latency"] = {who: max(each) for who, each in lengths.items()}
    seen = summary(analysis)
    repetition = {
        "total_repetitions": seen["repetitions"],
        "by_ngram_size": Counter(str(each.words) for each in repeats),
        "by_speaker": Counter(each.speaker for each in repeats),
    }
    parts = {
        "latency": (latency, gaps),
        "overlap": ({"total_overlaps": seen["overlaps"]}, overlaps),
        "repetition": (repetition, repeats),
    }
    return {"audio_file": analysis.source} | {
        name: {
            "summary": totals | _label_counts(found),
            "events": [_event(analysis, each) for each in found],
        }
        for name, (totals, found) in parts.items()
    }


def _charged(finding: Finding) -> Sequence[str]:
    """Replay counts a slow response for the speaker before it, and an overlap for all in it."""
    return finding.everyone or finding.others or [finding.speaker or ""]


def _label_counts(found: Sequence[Finding]) -> dict[str, Any]:
    counts = {
        f"{label}_count": {who: 0 for each in found for who in _charged(each)}
        for label in ("natural", "unnatural")
    }
    for each in (each for each in found if each.label):
        for who in _charged(each):
            counts[f"{each.label}_count"][who] += 1
    return counts if found else dict.fromkeys(counts, 0)


def _event(analysis: Analysis, each: Finding) -> dict[str, Any]:
    gap = {"gap_start": each.start, "gap_end": each.end}
    own: dict[str, Any]
    if each.kind == "slow_response":
        speakers = {"prev_speaker": each.others[0], "next_speaker": each.speaker}
        own = {"type": "slow_response", **speakers, **gap, "latency": each.seconds}
    elif each.kind == "pause":
        own = {"type": "intra_speaker_pause", "speaker": each.speaker, **gap}
        own["duration"] = each.seconds
    elif each.kind == "overlap":
        cut_in = {"interrupter": each.speaker, "interrupted": list(each.others)}
        own = {"start": each.start, "end": each.end, "duration": each.seconds}
        own |= {"speakers": list(each.everyone), "interruption": cut_in if each.speaker else None}
    else:
        around = [
            segment
            for segment in analysis.segments
            if segment.speaker == each.speaker
            and segment.start <= each.end
            and segment.end >= each.start
        ]
        own = {
            "type": "repetition",
            "speaker": each.speaker,
            "segment_start": min((segment.start for segment in around), default=each.start),
            "segment_end": max((segment.end for segment in around), default=each.end),
            "segment_text": " ".join(segment.text for segment in around),
            "n_gram_size": each.words,
            "phrase": each.text,
            "phrase_normalized": " ".join(map(plain, each.text.split())),
            "count": each.count,
        }
    said = f"Rule-based: {each.reason}" if each.labelled_by == RULES else each.reply
    return own | {
        "audio_window": dict(zip(("start", "end"), analysis.window(each), strict=True)),
        "voxtral_analysis": said,
        "extracted": {"analysis": each.reason, "result": each.label or ""},
        "labelled_by": each.labelled_by,
    }
