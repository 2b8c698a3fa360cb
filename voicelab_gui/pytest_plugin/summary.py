"""Ends a pytest session by saying how many checks ran.

Each test is a run of one scenario, and a suite's check need not apply in every scenario. Checks
are therefore counted over the whole session.
"""

from pathlib import Path

import pytest

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.printable import printable
from voicelab_gui.reports.checks import CheckCounter
from voicelab_gui.store.runs import RunFolder

RUN_PROPERTY = "voicelab_run"
"""The property of a test that holds the folder of its run."""


class SessionSummary:
    def __init__(self, *, strict: bool) -> None:
        self._strict = strict
        self._counter = CheckCounter()
        self._unread: list[str] = []
        self._has_runs = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "setup" and (path := dict(report.user_properties).get(RUN_PROPERTY)):
            self._has_runs = True
            try:
                self._counter.add_run(RunFolder.open(Path(str(path))))
            except InputError as error:  # An xdist worker can be on another machine.
                self._unread.append(f"The checks of one test were not counted. {error}")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        has_errors = self._counter.summary().strict_errors or self._unread
        if self._strict and has_errors and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if not self._has_runs:
            return
        checks = self._counter.summary()
        terminalreporter.section("Voice Lab")
        terminalreporter.line(str(checks))
        messages = (check.message(strict=self._strict) for check in checks.never_applied)
        for message in (*messages, *self._unread):
            terminalreporter.line(printable(message), yellow=True)
