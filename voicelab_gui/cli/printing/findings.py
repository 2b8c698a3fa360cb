"""What `voicelab analyze` prints: one recording's findings, or a table with the worst first."""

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
from voicelab_gui.recordings.analysis import (
    FINDING_KIND_NAMES,
    LABELLED_BY_RULES,
    RecordingAnalysis,
)
from voicelab_gui.recordings.call_storage import SCORE_NAMES, UNDETECTABLE_REASONS
from voicelab_gui.recordings.reports import (
    SUMMARY_COLUMNS,
    build_replay_json,
    format_summary_cells,
    format_timestamp,
)
from voicelab_gui.recordings.reports import build_analysis_json as analysis_json
from voicelab_gui.reports.json_summary import build_run_summary
from voicelab_gui.reports.metric_coverage import summarise_metric_coverage
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.util.files import format_json, write_atomically
from voicelab_gui.util.text import shorten_path
from voicelab_gui.workflows.recordings.batch import (
    AnalysedRecording,
    AnalysisOutput,
    discard_run,
    load_recordings_worst_first,
)


def print_analysis_output(
    analysis_output: AnalysisOutput,
    output: Path | None,
    *,
    is_folder: bool,
    as_json: bool,
    strict: bool = False,
) -> ExitStatus:
    for note in analysis_output.notes:
        stderr_console.print(safe_text(note, "warning"))
    run = RunFolder.open(analysis_output.recordings_run) if analysis_output.recordings_run else None
    texts = (
        RunFolder.open(analysis_output.transcripts_run) if analysis_output.transcripts_run else None
    )
    entries = load_recordings_worst_first(run) if run else []
    analyses = [each.analysis for each in entries if each.analysis]
    is_one = len(entries) == 1 and not is_folder
    if run and not (analyses or texts):
        discard_run(run)
        reasons = (run.info.stopped or f"{e.call.scenario}: {e.verdict.reason}" for e in entries)
        raise InputError("\n".join(dict.fromkeys(reasons)))
    if output and analyses:
        documents = list(map(build_replay_json, analyses))
        write_atomically(output, format_json(documents[0] if is_one else documents))
    elif output:
        stderr_console.print(
            safe_text(f"{output} was not written: Replay's keys need a recording.", "warning")
        )
    checks = summarise_metric_coverage(run) if run else None
    if as_json:
        rows = list(map(_json, entries))
        document: dict[str, Any] = rows[0] if is_one else {"recordings": rows}
        document = document | {"run": run and str(run.path)}
        document |= {"checks": checks.model_dump() if checks else None}
        print_json(document | ({"transcripts": build_run_summary(texts)} if texts else {}))
    else:
        if is_one and analyses:
            _print_one(entries[0], analyses[0])
        elif entries:
            _print_table(entries)
        if run and checks:
            print_metric_summary(checks, strict=strict)
            stdout_console.print(safe_text(f"Stored in: {shorten_path(run.path)}"))
        if texts:
            print_run(texts, as_json=False, strict=strict)
    for each in entries:
        for text in each.analysis.warnings if each.analysis else [each.verdict.reason]:
            stderr_console.print(safe_text(f"{each.call.scenario}: {text}", "warning"))
    verdicts = [each.verdict for each in (*entries, *(texts.load_results() if texts else ()))]
    # Findings decide nothing here, as in Replay. A metric that the user added does.
    added = {
        score.status
        for verdict in verdicts
        for name, score in verdict.scores.items()
        if not score.advisory
        and (score.status == "error" or name not in (*SCORE_NAMES.values(), "reward"))
    }
    if "fail" in added:
        return ExitStatus.FAILED
    if strict and any(
        summarise_metric_coverage(each).strict_errors for each in (run, texts) if each
    ):
        return ExitStatus.NOT_JUDGED
    is_whole = len(analyses) == len(entries) and not (
        analysis_output.notes or (run and run.info.stopped)
    )
    return ExitStatus.PASSED if is_whole and "error" not in added else ExitStatus.NOT_JUDGED


def _json(entry: AnalysedRecording) -> dict[str, Any]:
    own = analysis_json(entry.analysis) if entry.analysis else {"error": entry.verdict.reason}
    metrics = {
        name: score.model_dump(include={"status", "value", "reason"})
        for name, score in entry.verdict.scores.items()
    }
    call = {"id": entry.call.id, "name": entry.call.scenario, "outcome": entry.verdict.outcome}
    return call | own | {"metrics": metrics}


def _print_one(entry: AnalysedRecording, analysis: RecordingAnalysis) -> None:
    stdout_console.print(
        safe_text(f"{entry.call.scenario}, {format_timestamp(analysis.duration)}", "bold")
    )
    stdout_console.print(
        safe_text(analysis.speaker_summary + " --agent changes that." * analysis.agent_is_guess)
    )
    table = new_table("At", "Finding", "What", "Label", "Why")
    for each in analysis.findings:
        label = (each.label or "none") + " (rule)" * (each.labelled_by == LABELLED_BY_RULES)
        style = "fail" if each.label == "unnatural" else ""
        what = (format_timestamp(each.start), FINDING_KIND_NAMES[each.kind], each)
        table.add_row(*map(safe_text, what), safe_text(label, style), safe_text(each.reason))
    if analysis.findings:
        print_table(table)
    stdout_console.print(
        ", ".join(
            f"{a}: {b}"
            for a, b in zip(SUMMARY_COLUMNS, format_summary_cells(analysis), strict=True)
        )
    )
    for kind in (kind for kind in FINDING_KIND_NAMES if not analysis.can_detect(kind)):
        stdout_console.print(
            safe_text(f"{SCORE_NAMES[kind]} are unknown. {UNDETECTABLE_REASONS[kind]}", "dim")
        )
    for name, score in entry.verdict.scores.items():
        if name not in SCORE_NAMES.values():
            stdout_console.print(safe_text(f"{score.status}  {name}: {score.reason}", score.status))


def _print_table(entries: list[AnalysedRecording]) -> None:
    table = new_table("Recording", "Outcome", "Length", *SUMMARY_COLUMNS, "Failed")
    for each in entries:
        found = (
            (format_timestamp(each.analysis.duration), *format_summary_cells(each.analysis))
            if each.analysis
            else ()
        )
        outcome = each.verdict.outcome
        table.add_row(
            safe_text(each.call.scenario),
            safe_text(outcome, outcome),
            *found,
            safe_text(
                ", ".join(
                    name for name, score in each.verdict.scores.items() if score.status == "fail"
                )
            ),
        )
    print_table(table)
    if any(each.analysis and each.analysis.agent_is_guess for each in entries):
        stdout_console.print("The agent is taken to be the first to speak. --agent changes that.")
