"""Runs a suite in this process, with progress, until it ends or Ctrl-C stops it."""

import asyncio
import signal
from dataclasses import dataclass, field, replace
from pathlib import Path

from voicelab_gui.cli.output import (
    messages,
    plain,
    print_json,
    print_problems,
    reserve_stdout,
    results,
)
from voicelab_gui.cli.progress import RunProgress
from voicelab_gui.cli.results import how_it_went, print_run
from voicelab_gui.core.errors import WriteError
from voicelab_gui.core.outcomes import ExitStatus
from voicelab_gui.core.problems import counted
from voicelab_gui.reports.comparison import (
    USUAL_MARGIN,
    compare_runs,
    require_comparable,
)
from voicelab_gui.reports.report import Report
from voicelab_gui.reports.status import FailOn
from voicelab_gui.runner.estimate import METHOD, estimate
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.runner.run import Run
from voicelab_gui.store.runs import RunFolder
from voicelab_gui.workflows.output_files import check_outputs, files_behind, files_of
from voicelab_gui.workflows.reporting import Form, write_reports


@dataclass(frozen=True)
class Conclusion:
    """How to judge a finished run, and which reports to write of it."""

    reports: dict[Form, Path] = field(default_factory=dict)
    audio: bool = False
    baseline: RunFolder | None = None
    margin: float = USUAL_MARGIN
    fail_on: FailOn = "inconclusive"
    strict: bool = False


def print_plan(request: RunRequest, *, as_json: bool) -> ExitStatus:
    run = Run(request)
    print_problems(run.warnings)
    cost = estimate(run.suite)
    if as_json:
        print_json(
            {
                "calls": cost.calls,
                "estimated_cost_usd": None if cost.unpriced else cost.cost_usd,
                "unpriced": cost.unpriced,
            }
        )
    else:
        results.print(
            plain(f"{counted(cost.calls, f'{run.suite.mode} call')}: {cost.cost_in_words}")
        )
        results.print(plain(METHOD, "dim"))
    return ExitStatus.PASSED


def run_here(
    request: RunRequest, conclusion: Conclusion | None = None, *, as_json: bool
) -> ExitStatus:
    reserve_stdout()
    conclusion = conclusion or Conclusion()
    # An agent may change the working folder.
    reports = {form: path.absolute() for form, path in conclusion.reports.items()}
    conclusion = replace(conclusion, reports=reports)
    run = Run(request.model_copy(update={"out": request.out and request.out.absolute()}))
    if conclusion.baseline:
        planned = [(plan.scenario.name, plan.agent.name) for plan in run.plans]
        require_comparable(conclusion.baseline, planned)
    if conclusion.reports:
        inputs = files_of(request.suite) | files_behind(conclusion.baseline, run.resumed)
        check_outputs(conclusion.reports.values(), inputs, new_run=request.out)
    print_problems(run.warnings)
    if (cost := estimate(run.suite)).cost_usd:
        messages.print(plain(f"Estimated model cost: {cost.cost_in_words}", "dim"))
    progress = RunProgress()
    with progress.bar:
        folder = asyncio.run(_interruptible(run, progress))
    return conclude(folder, conclusion, as_json=as_json)


def conclude(folder: RunFolder, how: Conclusion, *, as_json: bool) -> ExitStatus:
    """Write a finished run's reports, print it, and return its exit status."""
    for warning in how_it_went(folder) if as_json else ():
        messages.print(plain(warning, "warning"))
    # The reports come first, so that they do not depend on anybody reading standard output.
    report, write_error = Report([folder], how.baseline, how.margin, strict=how.strict), None
    try:
        write_reports(report, how.reports, audio=how.audio)
    except WriteError as error:
        write_error = error
    comparison = compare_runs(how.baseline, folder, how.margin) if how.baseline else None
    status = print_run(
        folder, as_json=as_json, comparison=comparison, fail_on=how.fail_on, strict=how.strict
    )
    if write_error:
        messages.print(plain(write_error, "red"))
        return ExitStatus.NOT_WRITTEN
    return status


async def _interruptible(run: Run, progress: RunProgress) -> RunFolder:
    loop = asyncio.get_running_loop()

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second one ends the process at once.
        loop.call_soon_threadsafe(run.stop)

    before = {
        number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        return await run.execute(progress)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
