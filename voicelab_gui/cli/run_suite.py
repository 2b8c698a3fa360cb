"""Runs a suite from the command line, shows its progress, and reports its results."""

import asyncio
import signal
from dataclasses import dataclass, field, replace
from pathlib import Path

from voicelab_gui.cli.printing.console import (
    print_json,
    print_problems,
    reserve_stdout,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.cli.printing.progress import ProgressPrinter
from voicelab_gui.cli.printing.run_results import describe_run_warnings, print_run
from voicelab_gui.core.errors import ExitStatus, WriteError
from voicelab_gui.reports.comparison import DEFAULT_MARGIN, compare_runs, require_comparable
from voicelab_gui.reports.exit_status import FailOn
from voicelab_gui.reports.report import Report
from voicelab_gui.runner.planning.cost_estimate import ESTIMATE_METHOD, estimate_cost
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.runner.run import Run
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.util.text import format_count
from voicelab_gui.workflows.output_files import (
    check_outputs,
    find_referenced_files,
    find_run_source_files,
)
from voicelab_gui.workflows.results.report_files import ReportFormat, write_reports


@dataclass(frozen=True)
class ReportingOptions:
    """The options that decide a finished run's exit status, and which reports are written."""

    reports: dict[ReportFormat, Path] = field(default_factory=dict)
    audio: bool = False
    baseline: RunFolder | None = None
    margin: float = DEFAULT_MARGIN
    fail_on: FailOn = "inconclusive"
    strict: bool = False


def print_dry_run(request: RunRequest, *, as_json: bool) -> ExitStatus:
    """Print how many calls a run would make and their estimated cost, without making them."""
    run = Run(request)
    print_problems(run.warnings)
    cost = estimate_cost(run.suite)
    if as_json:
        print_json(
            {
                "calls": cost.calls,
                "estimated_cost_usd": None if cost.unpriced else cost.cost_usd,
                "unpriced": cost.unpriced,
            }
        )
    else:
        calls = format_count(cost.calls, f"{run.suite.mode} call")
        stdout_console.print(safe_text(f"{calls}: {cost.cost_text}"))
        stdout_console.print(safe_text(ESTIMATE_METHOD, "dim"))
    return ExitStatus.PASSED


def run_in_terminal(
    request: RunRequest, reporting: ReportingOptions | None = None, *, as_json: bool
) -> ExitStatus:
    """Run a suite in this process until it ends or is interrupted, and return the exit status."""
    reserve_stdout()
    reporting = reporting or ReportingOptions()
    # The paths are made absolute, because a Python agent may change the working folder.
    reports = {kind: path.absolute() for kind, path in reporting.reports.items()}
    reporting = replace(reporting, reports=reports)
    out = request.options.out
    run = Run(request.with_options(out=out and out.absolute()))
    if reporting.baseline:
        planned = [(plan.scenario.name, plan.agent.name) for plan in run.plans]
        require_comparable(reporting.baseline, planned)
    if reporting.reports:
        inputs = find_run_source_files(reporting.baseline, run.resumed)
        if request.config_file:
            inputs |= find_referenced_files(request.config_file)
        check_outputs(reporting.reports.values(), inputs, new_run=out)
    print_problems(run.warnings)
    if (cost := estimate_cost(run.suite)).cost_usd:
        stderr_console.print(safe_text(f"Estimated model cost: {cost.cost_text}", "dim"))
    progress = ProgressPrinter()
    with progress.bar:
        folder = asyncio.run(_execute_until_interrupted(run, progress))
    return report_finished_run(folder, reporting, as_json=as_json)


def report_finished_run(
    folder: RunFolder, options: ReportingOptions, *, as_json: bool
) -> ExitStatus:
    """Write a finished run's reports, print it, and return its exit status."""
    if as_json:
        for warning in describe_run_warnings(folder):
            stderr_console.print(safe_text(warning, "warning"))
    # The reports are written first, because printing blocks if nobody reads standard output.
    report = Report([folder], options.baseline, options.margin, strict=options.strict)
    write_error = None
    try:
        write_reports(report, options.reports, audio=options.audio)
    except WriteError as error:
        write_error = error
    comparison = (
        compare_runs(options.baseline, folder, options.margin) if options.baseline else None
    )
    status = print_run(
        folder,
        as_json=as_json,
        comparison=comparison,
        fail_on=options.fail_on,
        strict=options.strict,
    )
    if write_error:
        stderr_console.print(safe_text(write_error, "red"))
        return ExitStatus.NOT_WRITTEN
    return status


async def _execute_until_interrupted(run: Run, progress: ProgressPrinter) -> RunFolder:
    """Execute a run, and stop it cleanly on Ctrl-C or SIGTERM."""
    loop = asyncio.get_running_loop()

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second signal ends the process at once.
        loop.call_soon_threadsafe(run.stop)

    previous_handlers = {
        number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        return await run.execute(progress)
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
