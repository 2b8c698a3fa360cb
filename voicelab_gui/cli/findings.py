"""What `voicelab analyze` prints: one recording's findings, or a table with the worst first."""

from pathlib import Path
from typing import Any

from voicelab_gui.cli.output import messages, new_table, plain, print_json, print_table, results
from voicelab_gui.cli.results import print_run
from voicelab_gui.cli.verdicts import print_checks
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.files import json_text, write_atomically
from voicelab_gui.core.outcomes import ExitStatus
from voicelab_gui.core.problems import short_path
from voicelab_gui.recordings.analysis import KIND_NAMES, RULES, Analysis
from voicelab_gui.recordings.as_call import SCORE_NAMES, WHY_UNSEEN
from voicelab_gui.recordings.output import COLUMNS, as_replay, cells, clock
from voicelab_gui.recordings.output import as_json as analysis_json
from voicelab_gui.reports.checks import summarise_checks
from voicelab_gui.reports.summary import run_summary
from voicelab_gui.store.runs import RunFolder
from voicelab_gui.workflows.recordings.batch import Entry, Made, discard_run, worst_first


def print_made(
    made: Made, output: Path | None, *, is_folder: bool, as_json: bool, strict: bool = False
) -> ExitStatus:
    for note in made.notes:
        messages.print(plain(note, "warning"))
    run = RunFolder.open(made.recordings) if made.recordings else None
    texts = RunFolder.open(made.transcripts) if made.transcripts else None
    entries = worst_first(run) if run else []
    analyses = [each.analysis for each in entries if each.analysis]
    is_one = len(entries) == 1 and not is_folder
    if run and not (analyses or texts):
        discard_run(run)
        reasons = (run.info.stopped or f"{e.call.scenario}: {e.verdict.reason}" for e in entries)
        raise InputError("\n".join(dict.fromkeys(reasons)))
    if output and analyses:
        documents = list(map(as_replay, analyses))
        write_atomically(output, json_text(documents[0] if is_one else documents))
    elif output:
        messages.print(
            plain(f"{output} was not written: Replay's keys need a recording.", "warning")
        )
    checks = summarise_checks(run) if run else None
    if as_json:
        rows = list(map(_json, entries))
        document: dict[str, Any] = rows[0] if is_one else {"recordings": rows}
        document = document | {"run": run and str(run.path)}
        document |= {"checks": checks.model_dump() if checks else None}
        print_json(document | ({"transcripts": run_summary(texts)} if texts else {}))
    else:
        if is_one and analyses:
            _print_one(entries[0], analyses[0])
        elif entries:
            _print_table(entries)
        if run and checks:
            print_checks(checks, strict=strict)
            results.print(plain(f"Stored in: {short_path(run.path)}"))
        if texts:
            print_run(texts, as_json=False, strict=strict)
    for each in entries:
        for text in each.analysis.warnings if each.analysis else [each.verdict.reason]:
            messages.print(plain(f"{each.call.scenario}: {text}", "warning"))
    verdicts = [each.verdict for each in (*entries, *(texts.results() if texts else ()))]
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
    if strict and any(summarise_checks(each).strict_errors for each in (run, texts) if each):
        return ExitStatus.NOT_JUDGED
    is_whole = len(analyses) == len(entries) and not (made.notes or (run and run.info.stopped))
    return ExitStatus.PASSED if is_whole and "error" not in added else ExitStatus.NOT_JUDGED


def _json(entry: Entry) -> dict[str, Any]:
    own = analysis_json(entry.analysis) if entry.analysis else {"error": entry.verdict.reason}
    metrics = {
        name: score.model_dump(include={"status", "value", "reason"})
        for name, score in entry.verdict.scores.items()
    }
    call = {"id": entry.call.id, "name": entry.call.scenario, "outcome": entry.verdict.outcome}
    return call | own | {"metrics": metrics}


def _print_one(entry: Entry, analysis: Analysis) -> None:
    results.print(plain(f"{entry.call.scenario}, {clock(analysis.duration)}", "bold"))
    results.print(plain(analysis.account + " --agent changes that." * analysis.agent_is_guess))
    table = new_table("At", "Finding", "What", "Label", "Why")
    for each in analysis.findings:
        label = (each.label or "none") + " (rule)" * (each.labelled_by == RULES)
        style = "fail" if each.label == "unnatural" else ""
        what = (clock(each.start), KIND_NAMES[each.kind], each)
        table.add_row(*map(plain, what), plain(label, style), plain(each.reason))
    if analysis.findings:
        print_table(table)
    results.print(", ".join(f"{a}: {b}" for a, b in zip(COLUMNS, cells(analysis), strict=True)))
    for kind in (kind for kind in KIND_NAMES if not analysis.can_see(kind)):
        results.print(plain(f"{SCORE_NAMES[kind]} are unknown. {WHY_UNSEEN[kind]}", "dim"))
    for name, score in entry.verdict.scores.items():
        if name not in SCORE_NAMES.values():
            results.print(plain(f"{score.status}  {name}: {score.reason}", score.status))


def _print_table(entries: list[Entry]) -> None:
    table = new_table("Recording", "Outcome", "Length", *COLUMNS, "Failed")
    for each in entries:
        found = (clock(each.analysis.duration), *cells(each.analysis)) if each.analysis else ()
        outcome = each.verdict.outcome
        table.add_row(
            plain(each.call.scenario),
            plain(outcome, outcome),
            *found,
            plain(
                ", ".join(
                    name for name, score in each.verdict.scores.items() if score.status == "fail"
                )
            ),
        )
    print_table(table)
    if any(each.analysis and each.analysis.agent_is_guess for each in entries):
        results.print("The agent is taken to be the first to speak. --agent changes that.")
