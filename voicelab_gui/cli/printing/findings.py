"""Prints the results of `voicelab analyze`, and decides its exit status."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from voicelab_gui.cli.printing.console import (
    new_table,
    print_json,
    print_table,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.cli.printing.run_results import print_metric_summary, print_run
from voicelab_gui.core.errors import ExitStatus, InputError
from voicelab_gui.core.outcomes import ScoreStatus, Verdict
from voicelab_gui.recordings.analysis import (
    FINDING_KIND_NAMES,
    LABELLED_BY_RULES,
    RecordingAnalysis,
)
from voicelab_gui.recordings.call_storage import SCORE_NAMES, UNDETECTABLE_REASONS
from voicelab_gui.recordings.reports import (
    SUMMARY_COLUMNS,
    build_analysis_json,
    build_replay_json,
    format_summary_cells,
)
from voicelab_gui.reports.json_summary import build_run_summary
from voicelab_gui.reports.metric_coverage import summarise_metric_coverage
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.util.files import format_json, write_atomically
from voicelab_gui.util.text import format_duration, format_timestamp, shorten_path
from voicelab_gui.workflows.recordings.batch import (
    AnalysedRecording,
    AnalysisOutput,
    discard_run,
    load_recordings_worst_first,
)

_BUILT_IN_SCORES = {*SCORE_NAMES.values(), "reward"}
"""The names of the scores that come from findings, or from the reward in a chat transcript."""

_AGENT_HINT = "Use --agent to say which speaker in the recording is the agent."


def print_analysis_output(
    analysis_output: AnalysisOutput,
    replay_file: Path | None,
    added_metrics: Collection[str],
    *,
    is_folder: bool,
    as_json: bool,
    strict: bool = False,
) -> ExitStatus:
    """Print the results of `voicelab analyze`, and return the exit status.

    If `replay_file` is given, the results are also written to it in the JSON format of Replay,
    another tool that analyses recordings.

    A single recording is printed with all its findings. Several recordings are printed as a table,
    with the worst first. `added_metrics` are the names of the metrics that `--metric` added.

    Raises InputError, and deletes the run, if nothing could be analysed.
    """
    for note in analysis_output.notes:
        stderr_console.print(safe_text(note, "warning"))
    run = _open_run(analysis_output.recordings_run)
    chat_run = _open_run(analysis_output.transcripts_run)
    recordings = load_recordings_worst_first(run) if run else []
    analyses = [recording.analysis for recording in recordings if recording.analysis]
    is_single = len(recordings) == 1 and not is_folder
    if run and not (analyses or chat_run):
        discard_run(run)
        reasons = (
            run.info.stopped or f"{recording.call.scenario}: {recording.verdict.reason}"
            for recording in recordings
        )
        raise InputError("\n".join(dict.fromkeys(reasons)))
    if replay_file:
        _write_replay_file(replay_file, analyses, is_single=is_single)

    coverage = summarise_metric_coverage(run) if run else None
    if as_json:
        rows = list(map(_recording_to_json, recordings))
        document: dict[str, Any] = rows[0] if is_single else {"recordings": rows}
        document["run"] = str(run.path) if run else None
        document["checks"] = coverage.model_dump() if coverage else None
        if chat_run:
            document["transcripts"] = build_run_summary(chat_run)
        print_json(document)
    else:
        if is_single and analyses:
            _print_findings(recordings[0], analyses[0])
        elif recordings:
            _print_recordings_table(recordings)
        if run and coverage:
            print_metric_summary(coverage, strict=strict)
            stdout_console.print(safe_text(f"Stored in: {shorten_path(run.path)}"))
        if chat_run:
            print_run(chat_run, as_json=False, strict=strict)
    for recording in recordings:
        warnings = recording.analysis.warnings if recording.analysis else [recording.verdict.reason]
        for warning in warnings:
            stderr_console.print(safe_text(f"{recording.call.scenario}: {warning}", "warning"))

    verdicts = [recording.verdict for recording in recordings]
    if chat_run:
        verdicts += [result.verdict for result in chat_run.load_results()]
    statuses = _collect_deciding_statuses(verdicts, added_metrics)
    if "fail" in statuses:
        return ExitStatus.FAILED
    stored_runs = filter(None, (run, chat_run))
    if strict and any(summarise_metric_coverage(stored).strict_errors for stored in stored_runs):
        return ExitStatus.NOT_JUDGED
    is_complete = len(analyses) == len(recordings) and not (
        analysis_output.notes or (run and run.info.stopped)
    )
    return ExitStatus.PASSED if is_complete and "error" not in statuses else ExitStatus.NOT_JUDGED


def _open_run(path: Path | None) -> RunFolder | None:
    return RunFolder.open(path) if path else None


def _collect_deciding_statuses(
    verdicts: list[Verdict], added_metrics: Collection[str]
) -> set[ScoreStatus]:
    """Return the score statuses, such as "fail", that decide the exit status of `analyze`.

    The built-in metrics report findings such as slow replies, which should not fail the command, so
    only their errors are included. For a metric that the user added with `--metric`, every status
    is included, even if a built-in metric has the same name. Advisory scores are left out.
    """
    ignored = _BUILT_IN_SCORES.difference(added_metrics)
    return {
        score.status
        for verdict in verdicts
        for name, score in verdict.scores.items()
        if not score.advisory and (score.status == "error" or name not in ignored)
    }


def _write_replay_file(path: Path, analyses: list[RecordingAnalysis], *, is_single: bool) -> None:
    if analyses:
        documents = list(map(build_replay_json, analyses))
        write_atomically(path, format_json(documents[0] if is_single else documents))
    else:
        warning = f"{path} was not written, because Replay's format needs an audio recording."
        stderr_console.print(safe_text(warning, "warning"))


def _recording_to_json(recording: AnalysedRecording) -> dict[str, Any]:
    call, verdict = recording.call, recording.verdict
    details = (
        build_analysis_json(recording.analysis) if recording.analysis else {"error": verdict.reason}
    )
    metrics = {
        name: score.model_dump(include={"status", "value", "reason"})
        for name, score in verdict.scores.items()
    }
    identity = {"id": call.id, "name": call.scenario, "outcome": verdict.outcome}
    return identity | details | {"metrics": metrics}


def _print_findings(recording: AnalysedRecording, analysis: RecordingAnalysis) -> None:
    """Print the analysis of one recording: its speakers, findings such as pauses, and totals.

    The scores of any metrics that the user added with `--metric` are also printed.
    """
    title = f"{recording.call.scenario}, {format_duration(analysis.duration)}"
    stdout_console.print(safe_text(title, "bold"))
    hint = f" {_AGENT_HINT}" if analysis.agent_is_guess else ""
    stdout_console.print(safe_text(analysis.speaker_summary + hint))
    table = new_table("Time", "Finding", "Details", "Natural?", "Reason")
    for finding in analysis.findings:
        label: str = finding.label or "not rated"
        if finding.labelled_by == LABELLED_BY_RULES:
            label += " (by rule)"
        style = "fail" if finding.label == "unnatural" else ""
        cells = (format_timestamp(finding.start, 1), FINDING_KIND_NAMES[finding.kind], finding)
        table.add_row(*map(safe_text, cells), safe_text(label, style), safe_text(finding.reason))
    if analysis.findings:
        print_table(table)
    totals = zip(SUMMARY_COLUMNS, format_summary_cells(analysis), strict=True)
    stdout_console.print(", ".join(f"{heading}: {value}" for heading, value in totals))
    for kind in FINDING_KIND_NAMES:
        if not analysis.can_detect(kind):
            note = f"{SCORE_NAMES[kind]} could not be detected. {UNDETECTABLE_REASONS[kind]}"
            stdout_console.print(safe_text(note, "dim"))
    for name, score in recording.verdict.scores.items():
        if name not in SCORE_NAMES.values():
            stdout_console.print(safe_text(f"{score.status}  {name}: {score.reason}", score.status))


def _print_recordings_table(recordings: list[AnalysedRecording]) -> None:
    table = new_table("Recording", "Outcome", "Length", *SUMMARY_COLUMNS, "Failed metrics")
    for recording in recordings:
        analysis, verdict = recording.analysis, recording.verdict
        totals = (
            (format_duration(analysis.duration), *format_summary_cells(analysis))
            if analysis
            else ()
        )
        failed = [name for name, score in verdict.scores.items() if score.status == "fail"]
        table.add_row(
            safe_text(recording.call.scenario),
            safe_text(verdict.outcome, verdict.outcome),
            *totals,
            safe_text(", ".join(failed)),
        )
    print_table(table)
    if any(recording.analysis and recording.analysis.agent_is_guess for recording in recordings):
        stdout_console.print(f"The first speaker is assumed to be the agent. {_AGENT_HINT}")
