"""The entry point of the pytest plug-in.

pytest loads this module in every project. So it only adds the command-line options, and loads the
rest of the plug-in if --voicelab is given.
"""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add the --voicelab options to pytest's command line."""
    group = parser.getgroup("voicelab", "Voice Lab")
    group.addoption(
        "--voicelab",
        action="store_true",
        help="Collect Voice Lab suites and run their scenarios as tests.",
    )
    group.addoption(
        "--voicelab-mode",
        choices=("text", "voice"),
        help="Run text calls or voice calls, overriding each suite's mode.",
    )
    group.addoption(
        "--voicelab-repeats",
        type=int,
        metavar="N",
        help="Run each call N times, overriding each suite's repeats.",
    )
    group.addoption(
        "--voicelab-out",
        metavar="DIR",
        help="Store each test's run in this folder. The default is runs/pytest.",
    )
    group.addoption(
        "--voicelab-strict",
        action="store_true",
        help="Fail the session if a metric never applied to any call.",
    )


def pytest_configure(config: pytest.Config) -> None:
    """Load the module that collects suites, if --voicelab was given."""
    if config.getoption("voicelab"):
        config.pluginmanager.import_plugin(f"{__name__}.collecting")
