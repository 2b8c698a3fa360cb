"""Formats a recording's analysis as a row of a summary table, or as JSON.

The JSON is in Voice Lab's format or in that of Replay, another tool that analyses calls.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.timing_summary import summarise_replies, summarise_timing
from voicelab_gui.recordings.analysis import (
    FINDING_KIND_NAMES,
    LABELLED_BY_RULES,
    Finding,
    RecordingAnalysis,
)
from voicelab_gui.recordings.call_storage import build_record
from voicelab_gui.recordings.findings import find_response_gaps, normalise_word
from voicelab_gui.util.text import format_duration

SUMMARY_COLUMNS = (
    "Unnatural",
    "Slow replies",
    "Pauses",
    "Overlaps",
    "Repetitions",
    "Mean latency",
    "Worst latency",
)


def format_summary_cells(analysis: RecordingAnalysis) -> list[str]:
    """Return a recording's row in the summary table, in the order of `SUMMARY_COLUMNS`.

    The row has the counts of findings, and then the agent's mean and worst reply latency.
    """
    summary = summarise_analysis(analysis)
    counts = [summary["unnatural"], *(summary[f"{kind}s"] for kind in FINDING_KIND_NAMES)]
    latencies_ms = [summary["agent_mean_latency_ms"], summary["agent_worst_latency_ms"]]
    return [
        *("unknown" if count is None else f"{count:,}" for count in counts),
        *("–" if ms is None else format_duration(ms / 1000) for ms in latencies_ms),
    ]


def measure_unnatural_findings(analysis: RecordingAnalysis) -> tuple[int, float]:
    """Return the count and total seconds of the pauses and other findings labelled unnatural."""
    unnatural = [finding for finding in analysis.findings if finding.label == "unnatural"]
    return len(unnatural), round(sum(finding.seconds for finding in unnatural), 3)


def summarise_analysis(analysis: RecordingAnalysis) -> dict[str, Any]:
    """Return the count of each kind of finding, and the agent's mean and worst latency.

    A count is None if the analysis is unable to detect that kind of finding.
    """
    latencies = [reply.latency_ms for reply in find_replies(build_record(analysis))]
    return {
        **{
            f"{kind}s": len(analysis.get_findings(kind)) if analysis.can_detect(kind) else None
            for kind in FINDING_KIND_NAMES
        },
        "unnatural": measure_unnatural_findings(analysis)[0],
        "agent_mean_latency_ms": round(fmean(latencies)) if latencies else None,
        "agent_worst_latency_ms": max(latencies, default=None),
    }


def build_analysis_json(analysis: RecordingAnalysis) -> dict[str, Any]:
    """Return an analysis as `voicelab analyze --json` prints it."""

    def to_json(finding: Finding) -> dict[str, Any]:
        keys = {"start", "end", "speaker"}
        if finding.reason:
            keys |= {"label", "reason", "labelled_by"}
        return finding.model_dump(include=keys)

    slow_replies = {finding.start: finding for finding in analysis.get_findings("slow_response")}
    record = build_record(analysis)
    keys = {"source", "duration", "method", "agent", "agent_is_guess", "sees_overlaps", "warnings"}
    return analysis.model_dump(include=keys) | {
        "speakers": analysis.speakers,
        "speakers_are_sure": not analysis.speaker_doubt,
        "summary": summarise_analysis(analysis),
        "timing": summarise_timing(record),
        "replies": summarise_replies(record),
        "sounds": [sound.model_dump(exclude={"words"}) for sound in analysis.sounds],
        "segments": [
            segment.model_dump() | {"text": segment.text} for segment in analysis.segments
        ],
        "responses": [
            to_json(slow_replies.get(gap.start, gap))
            | {
                "after": gap.others[0],
                "latency_ms": round(1000 * gap.seconds),
                "slow": gap.start in slow_replies,
            }
            for gap in find_response_gaps(analysis.segments)
        ],
        "pauses": [to_json(pause) for pause in analysis.get_findings("pause")],
        "overlaps": [
            to_json(overlap) | {"interrupted": overlap.others, "speakers": overlap.everyone}
            for overlap in analysis.get_findings("overlap")
        ],
        "repetitions": [
            to_json(repeat) | {"text": repeat.text, "count": repeat.count}
            for repeat in analysis.get_findings("repetition")
        ],
    }


def build_replay_json(analysis: RecordingAnalysis) -> dict[str, Any]:
    """Return a recording's analysis in the JSON format of Replay, another call analysis tool.

    Scripts that were written for Replay read this output, so its keys must not change.
    """
    slow_replies = sorted(analysis.get_findings("slow_response"), key=lambda gap: -gap.seconds)
    pauses = analysis.get_findings("pause")
    overlaps = analysis.get_findings("overlap")
    repeats = sorted(
        analysis.get_findings("repetition"), key=lambda repeat: (-repeat.count, -repeat.words)
    )
    gaps = [*slow_replies, *pauses]
    lengths_by_speaker = defaultdict(list)
    for gap in gaps:
        lengths_by_speaker[_get_replay_speakers(gap)[0]].append(gap.seconds)
    latency_totals: dict[str, Any] = {
        "total_events": len(gaps),
        "slow_responses": len(slow_replies),
        "intra_speaker_pauses": len(pauses),
    }
    if gaps:
        latency_totals["average_latency"] = {
            speaker: round(fmean(lengths), 3) for speaker, lengths in lengths_by_speaker.items()
        }
        latency_totals["max_latency"] = {
            speaker: max(lengths) for speaker, lengths in lengths_by_speaker.items()
        }
    summary = summarise_analysis(analysis)
    repetition_totals = {
        "total_repetitions": summary["repetitions"],
        "by_ngram_size": Counter(str(repeat.words) for repeat in repeats),
        "by_speaker": Counter(repeat.speaker for repeat in repeats),
    }
    sections = {
        "latency": (latency_totals, gaps),
        "overlap": ({"total_overlaps": summary["overlaps"]}, overlaps),
        "repetition": (repetition_totals, repeats),
    }
    return {"audio_file": analysis.source} | {
        name: {
            "summary": totals | _count_replay_labels(findings),
            "events": [_build_replay_event(analysis, finding) for finding in findings],
        }
        for name, (totals, findings) in sections.items()
    }


def _get_replay_speakers(finding: Finding) -> Sequence[str]:
    """Return the speakers to name for a pause, overlap or other finding in exported JSON.

    The JSON is in the format of Replay, another call analysis tool. Replay attributes a slow reply
    to the speaker who was waiting for it, and an overlap to everyone who was talking.
    """
    return finding.everyone or finding.others or [finding.speaker or ""]


def _count_replay_labels(findings: Sequence[Finding]) -> dict[str, Any]:
    """Count each speaker's natural and unnatural findings, such as pauses, for exported JSON.

    The JSON is in the format of Replay, another call analysis tool. If there are no findings, that
    format has 0 in place of each dict of counts.
    """
    if not findings:
        return {"natural_count": 0, "unnatural_count": 0}
    speakers = [speaker for finding in findings for speaker in _get_replay_speakers(finding)]
    counts = {key: dict.fromkeys(speakers, 0) for key in ("natural_count", "unnatural_count")}
    for finding in findings:
        if finding.label:
            for speaker in _get_replay_speakers(finding):
                counts[f"{finding.label}_count"][speaker] += 1
    return counts


def _build_replay_event(analysis: RecordingAnalysis, finding: Finding) -> dict[str, Any]:
    window_start, window_end = analysis.get_clip_window(finding)
    is_by_rules = finding.labelled_by == LABELLED_BY_RULES
    return _build_replay_fields(analysis, finding) | {
        "audio_window": {"start": window_start, "end": window_end},
        "voxtral_analysis": f"Rule-based: {finding.reason}" if is_by_rules else finding.reply,
        "extracted": {"analysis": finding.reason, "result": finding.label or ""},
        "labelled_by": finding.labelled_by,
    }


def _build_replay_fields(analysis: RecordingAnalysis, finding: Finding) -> dict[str, Any]:
    """Return the JSON fields that are specific to one kind of finding, such as an overlap.

    The fields are in the format of Replay, another call analysis tool.
    """
    match finding.kind:
        case "slow_response":
            return {
                "type": "slow_response",
                "prev_speaker": finding.others[0],
                "next_speaker": finding.speaker,
                "gap_start": finding.start,
                "gap_end": finding.end,
                "latency": finding.seconds,
            }
        case "pause":
            return {
                "type": "intra_speaker_pause",
                "speaker": finding.speaker,
                "gap_start": finding.start,
                "gap_end": finding.end,
                "duration": finding.seconds,
            }
        case "overlap":
            interruption = {"interrupter": finding.speaker, "interrupted": list(finding.others)}
            return {
                "start": finding.start,
                "end": finding.end,
                "duration": finding.seconds,
                "speakers": list(finding.everyone),
                "interruption": interruption if finding.speaker else None,
            }
        case "repetition":
            segments = [
                segment
                for segment in analysis.segments
                if segment.speaker == finding.speaker
                and segment.start <= finding.end
                and segment.end >= finding.start
            ]
            return {
                "type": "repetition",
                "speaker": finding.speaker,
                "segment_start": min(
                    (segment.start for segment in segments), default=finding.start
                ),
                "segment_end": max((segment.end for segment in segments), default=finding.end),
                "segment_text": " ".join(segment.text for segment in segments),
                "n_gram_size": finding.words,
                "phrase": finding.text,
                "phrase_normalized": " ".join(map(normalise_word, finding.text.split())),
                "count": finding.count,
            }
