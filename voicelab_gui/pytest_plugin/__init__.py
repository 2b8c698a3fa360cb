"""pytest loads this in every project, so it only offers options until --voicelab is given."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("voicelab", "Voice Lab")
    group.addoption(
        "--voicelab", action="store_true", help="Collect Voice Lab suites, and make their calls."
    )
    group.addoption("--voicelab-mode", choices=("text", "voice"), help="In place of each suite's.")
    group.addoption("--voicelab-repeats", type=int, metavar="N", help="In place of each suite's.")
    group.addoption(
        "--voicelab-out", metavar="DIR", help="Where to keep each test's run; else runs/pytest."
    )
    group.addoption(
        "--voicelab-strict",
        action="store_true",
        help="Fail the session if a check applied in no call.",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("voicelab"):
        config.pluginmanager.import_plugin(f"{__name__}.collecting")
