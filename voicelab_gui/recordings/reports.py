"""An analysis as JSON: Voice Lab's own, and with Replay's keys."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from voicelab_gui.recordings.analysis import (
    FINDING_KIND_NAMES,
    LABELLED_BY_RULES,
    Finding,
    RecordingAnalysis,
)
from voicelab_gui.recordings.findings import find_response_gaps, normalise_word

SUMMARY_COLUMNS = (
    "Unnatural",
    "Slow replies",
    "Pauses",
    "Overlaps",
    "Repeats",
    "Agent's mean",
    "Agent's worst",
)


def format_timestamp(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{rest:04.1f}"


def format_summary_cells(analysis: RecordingAnalysis) -> list[str]:
    """For each of COLUMNS."""
    found = summarise_analysis(analysis)
    counts = (found[key] for key in ("unnatural", *(f"{kind}s" for kind in FINDING_KIND_NAMES)))
    waits = (found[f"agent_{which}_latency_ms"] for which in ("mean", "worst"))
    return [
        *("unknown" if count is None else f"{count:,}" for count in counts),
        *("–" if ms is None else f"{ms:,} ms" for ms in waits),
    ]


def measure_unnatural_findings(analysis: RecordingAnalysis) -> tuple[int, float]:
    """Its unnatural findings, and how long they last together."""
    bad = [each for each in analysis.findings if each.label == "unnatural"]
    return len(bad), round(sum(each.seconds for each in bad), 3)


def summarise_analysis(analysis: RecordingAnalysis) -> dict[str, Any]:
    """A count is None where the method could not have found any."""
    waits = [
        each.seconds
        for each in find_response_gaps(analysis.segments)
        if each.speaker == analysis.agent
    ]
    return {
        **{
            f"{kind}s": len(analysis.get_findings(kind)) if analysis.can_detect(kind) else None
            for kind in FINDING_KIND_NAMES
        },
        "unnatural": measure_unnatural_findings(analysis)[0],
        "agent_mean_latency_ms": round(1000 * fmean(waits)) if waits else None,
        "agent_worst_latency_ms": round(1000 * max(waits)) if waits else None,
    }


def build_analysis_json(analysis: RecordingAnalysis) -> dict[str, Any]:
    def common(each: Finding) -> dict[str, Any]:
        wanted = {"start", "end", "speaker", "label", "reason", "labelled_by"}
        return each.model_dump(include=wanted if each.reason else {"start", "end", "speaker"})

    slow = {each.start: each for each in analysis.get_findings("slow_response")}
    facts = {"source", "duration", "method", "agent", "agent_is_guess", "sees_overlaps", "warnings"}
    return analysis.model_dump(include=facts) | {
        "speakers": analysis.speakers,
        "summary": summarise_analysis(analysis),
        "segments": [each.model_dump() | {"text": each.text} for each in analysis.segments],
        "responses": [
            common(slow.get(each.start, each))
            | {
                "after": each.others[0],
                "latency_ms": round(1000 * each.seconds),
                "slow": each.start in slow,
            }
            for each in find_response_gaps(analysis.segments)
        ],
        "pauses": [common(each) for each in analysis.get_findings("pause")],
        "overlaps": [
            common(each) | {"interrupted": each.others, "speakers": each.everyone}
            for each in analysis.get_findings("overlap")
        ],
        "repetitions": [
            common(each) | {"text": each.text, "count": each.count}
            for each in analysis.get_findings("repetition")
        ],
    }


def build_replay_json(analysis: RecordingAnalysis) -> dict[str, Any]:
    slow = sorted(analysis.get_findings("slow_response"), key=lambda each: -each.seconds)
    pauses, overlaps = analysis.get_findings("pause"), analysis.get_findings("overlap")
    repeats = sorted(
        analysis.get_findings("repetition"), key=lambda each: (-each.count, -each.words)
    )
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
    seen = summarise_analysis(analysis)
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


def _event(analysis: RecordingAnalysis, each: Finding) -> dict[str, Any]:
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
            "phrase_normalized": " ".join(map(normalise_word, each.text.split())),
            "count": each.count,
        }
    said = f"Rule-based: {each.reason}" if each.labelled_by == LABELLED_BY_RULES else each.reply
    return own | {
        "audio_window": dict(zip(("start", "end"), analysis.get_clip_window(each), strict=True)),
        "voxtral_analysis": said,
        "extracted": {"analysis": each.reason, "result": each.label or ""},
        "labelled_by": each.labelled_by,
    }
