"""Builds small projects on disk, and runs them as the window and the command line do."""

import asyncio
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

from voicelab_gui.reports.json_summary import build_run_summary
from voicelab_gui.runner.planning.resume import is_run
from voicelab_gui.runner.request import RunOptions, RunRequest, SuiteFile, UnfinishedRun
from voicelab_gui.runner.run import Run

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
ECHO = "def reply(text):\n    return f'You said {text}'\n"


def contains(text, **more):
    """Return a metric that passes if the agent says `text`."""
    return {"name": f"says {text}", "type": "contains", "text": text, **more}


def judge(name="polite", **more):
    """Return a judge metric whose criterion is "The agent is <name>."."""
    return {"name": name, "type": "judge", "criterion": f"The agent is {name}.", **more}


def script(*lines):
    """Return a scripted caller that says `lines` in order."""
    return {"type": "script", "lines": list(lines)}


def scenario(name="hello", **fields):
    """Return a scenario. By default the caller says "Hello" and expects to hear it back."""
    defaults = {
        "first_speaker": "caller",
        "caller": script("Hello"),
        "metrics": [contains("hello")],
    }
    return {"name": name, **defaults, **fields}


def model_agent(settings, **more):
    """Return an agent that runs a prompt on the model that `settings` describes."""
    return {"name": "bot", "type": "model", "prompt": "Answer the phone.", **settings, **more}


class Project:
    """A project folder, with methods that write its files and run its suites."""

    def __init__(self, folder):
        folder.mkdir(parents=True)
        self.folder = folder.resolve()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def file(self, path, kind, **fields):
        return self.write(path, {"version": 1, "kind": kind, **fields})

    def python_agent(self, code=ECHO, name="bot", **more):
        self.write(f"{name}.py", code)
        return {"name": name, "type": "python", "source": f"{name}.py", **more}

    def suite(self, agent=None, *scenarios, **fields):
        defaults = {
            "agents": [agent or self.python_agent()],
            "scenarios": list(scenarios) or [scenario()],
        }
        return self.file("suite.json", "suite", **{"name": "Tests", **defaults, **fields})

    def run(self, suite, watcher=lambda update: None, **options):
        """Run a suite or resume a run, and return the summary that --json would print."""
        source = suite
        if isinstance(suite, Path):
            source = UnfinishedRun(suite) if is_run(suite) else SuiteFile(suite)
        run = Run(RunRequest(source, self.folder, RunOptions(**options)))
        self.last_run = asyncio.run(run.execute(watcher))
        return build_run_summary(self.last_run)

    def call(self, agent=None, models=None, **fields):
        """Run one call of one scenario, and return the call's summary."""
        [call] = self.run(self.suite(agent, scenario(**fields), models=models or {}))["calls"]
        return call

    def events(self, kind):
        """Return the events of one kind from every call in the last run."""
        results = self.last_run.load_results()
        return [event for result in results for event in result.record.events if event.kind == kind]


def said(call, speaker=None):
    """Return the text of each turn in a call's summary, optionally for only one speaker."""
    return [turn["text"] for turn in call["turns"] if speaker in (None, turn["speaker"])]


def command(*arguments):
    """Return the command line that starts Voice Lab with `arguments`."""
    return [sys.executable, "-m", "voicelab_gui", *map(str, arguments)]


def voicelab(*arguments, cwd, **variables):
    """Run Voice Lab in a subprocess with no display, and fail if it prints a traceback."""
    excluded = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    env = {name: value for name, value in os.environ.items() if name not in excluded} | variables
    done = subprocess.run(
        command(*arguments),
        cwd=cwd,
        env=env,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done
