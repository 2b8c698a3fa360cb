"""Collects Voice Lab suites as pytest tests.

There is one test for each combination of a scenario and an agent. Each test makes all of that
combination's calls, covering every row of variables and every repeat.
"""

import uuid
from collections.abc import Generator, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pytest

from voicelab_gui import api
from voicelab_gui.config.loading.project_scanner import identify_project_file
from voicelab_gui.config.parsing.formats import DOCUMENT_SUFFIXES
from voicelab_gui.core.errors import InputError
from voicelab_gui.reports.metric_coverage import MetricCoverageCounter
from voicelab_gui.runner.planning.overrides import apply_options
from voicelab_gui.runner.planning.suite_source import load_any_suite
from voicelab_gui.runner.request import RunOptions
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.util.files import slugify
from voicelab_gui.util.printable import make_printable

_MAX_TRANSCRIPTS = 5

RUN_PROPERTY = "voicelab_run"
"""The name of the test property that holds the path of the test's run folder."""


class SessionSummary:
    """Counts how many metrics ran across all tests, and prints the count when pytest finishes.

    If `strict` is true, pytest fails when a metric was not applicable to any call, or when a test's
    stored results could not be read.
    """

    def __init__(self, *, strict: bool) -> None:
        self._strict = strict
        self._counter = MetricCoverageCounter()
        self._read_errors: list[str] = []
        self._has_runs = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "setup" and (path := dict(report.user_properties).get(RUN_PROPERTY)):
            self._has_runs = True
            try:
                self._counter.add_run(RunFolder.open(Path(str(path))))
            except InputError as error:  # An xdist worker can be on another machine.
                self._read_errors.append(f"One test's metrics were not counted. {error}")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        has_errors = self._counter.summary().strict_errors or self._read_errors
        if self._strict and has_errors and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if not self._has_runs:
            return
        coverage = self._counter.summary()
        terminalreporter.section("Voice Lab")
        terminalreporter.line(str(coverage))
        messages = (metric.message(strict=self._strict) for metric in coverage.never_applied)
        for message in (*messages, *self._read_errors):
            terminalreporter.line(make_printable(message), yellow=True)


def pytest_configure(config: pytest.Config) -> None:
    """Register the `voicelab` marker and the session summary, and check the options."""
    config.addinivalue_line("markers", "voicelab: runs the calls of a Voice Lab scenario")
    if (repeats := config.getoption("voicelab_repeats")) is not None and repeats < 1:
        raise pytest.UsageError("--voicelab-repeats must be at least 1.")
    if not hasattr(config, "workerinput"):  # An xdist worker sees only some of the tests.
        config.pluginmanager.register(SessionSummary(strict=config.getoption("voicelab_strict")))


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    """Tell pytest not to look for tests in folders that hold Voice Lab's stored results."""
    is_run = (collection_path / "run.json").is_file() and (collection_path / "calls").is_dir()
    return is_run or None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "SuiteCollector | None":
    """Return a pytest collector for a Voice Lab suite file, or None for any other file.

    A suite that was exported for CI is collected only if its path is given on the command line.
    Otherwise both the original suite and the exported copy would run.
    """
    if not file_path.name.lower().endswith(DOCUMENT_SUFFIXES):
        return None
    file = identify_project_file(file_path)
    # Collecting an export as well as its source suite would run every call twice.
    if (
        file
        and file.kind == "suite"
        and (not file.is_exported or parent.session.isinitpath(file_path))
    ):
        return SuiteCollector.from_parent(parent, path=file_path)
    return None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Hide secrets and terminal escapes in the output that pytest captured from a test."""
    report = yield
    if isinstance(item, ScenarioTest):
        report.sections = [(title, make_printable(text)) for title, text in report.sections]
    return report


class SuiteCollector(pytest.File):
    """Collects one test for each combination of a scenario and an agent in a suite file."""

    def collect(self) -> Iterator[pytest.Item]:
        mode = self.config.getoption("voicelab_mode")
        try:
            suite, warnings = load_any_suite(self.path)
            suite = apply_options(suite, RunOptions(mode=mode))
        except api.InputError as error:
            raise self.CollectError(make_printable(error)) from None
        for warning in warnings:
            self.warn(pytest.PytestCollectionWarning(make_printable(warning)))
        for scenario in suite.selected_scenarios:
            for agent in suite.agents_for(scenario):
                test = ScenarioTest.from_parent(
                    self,
                    name=make_printable(f"{scenario.name}[{agent.name}]"),
                    scenario=scenario.name,
                    agent=agent.name,
                )
                test.add_marker("voicelab")
                test.extra_keyword_matches.update(scenario.tags)
                yield test


class ScenarioTest(pytest.Item):
    """A test that runs one scenario against one agent.

    The calls are made in pytest's set-up stage, because pytest reports an exception in set-up as an
    error, and an exception in the test itself as a failure.
    """

    def __init__(self, *, scenario: str, agent: str, **node: Any) -> None:
        super().__init__(**node)
        self._scenario = scenario
        self._agent = agent
        self._failure = ""

    def setup(self) -> None:
        if self.config.getoption("setuponly", False):
            return
        try:
            results = self._run_calls()
        except api.VoiceLabError as error:
            raise pytest.fail.Exception(make_printable(error), pytrace=False) from None
        checks = results.checks
        self.user_properties += [
            (RUN_PROPERTY, str(results.path)),
            ("voicelab_checks_ran", checks["ran"]),
            ("voicelab_checks_total", checks["total"]),
        ]
        if results.outcome == "error":
            pytest.fail(_format_failure(results, ("error", "invalid")), pytrace=False)
        is_failed = results.outcome == "fail"
        self._failure = _format_failure(results, ("fail", "error", "invalid")) if is_failed else ""

    def runtest(self) -> None:
        if self._failure:
            pytest.fail(self._failure, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _run_calls(self) -> api.Results:
        option = self.config.getoption
        suite = api.load_suite(
            self.path,
            scenarios=[self._scenario],
            agents=[self._agent],
            mode=option("voicelab_mode"),
            repeats=option("voicelab_repeats"),
        )
        out = option("voicelab_out")
        default_folder = self.config.rootpath / "runs" / "pytest"
        parent_folder = self.config.invocation_params.dir / out if out else default_folder
        # The random suffix keeps folders apart when xdist workers start in the same second.
        name = f"{datetime.now():%Y%m%d-%H%M%S}-{slugify(self.name)}-{uuid.uuid4().hex[:6]}"
        return api.run(suite, out=parent_folder / name)


def _format_failure(results: api.Results, outcomes: tuple[str, ...]) -> str:
    """Return pytest's failure text for the calls whose outcome is in `outcomes`.

    The text gives the reason for each call's outcome, and its transcript. The first call's reason
    comes first, because pytest's summary shows only the first line.
    """
    calls = [call for outcome in outcomes for call in results.calls if call.outcome == outcome]
    parts = []
    for call in calls[:_MAX_TRANSCRIPTS]:
        label = "" if call.outcome == "fail" else f"Not judged ({call.outcome}). "
        heading = f"{call.scenario} / {call.agent} #{call.repeat}"
        parts.append(f"{label}{call.reason}\n{heading}\n{call.conversation.transcript}".rstrip())
    counts = ", ".join(f"{count} {outcome}" for outcome, count in results.counts.items() if count)
    parts.append(f"Calls: {counts}. Stored in {results.path}")
    return make_printable("\n\n".join(parts))
