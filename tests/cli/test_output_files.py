"""No command overwrites an input file, a project's file or part of a run."""

import json
import os

import pytest

from tests.support.project import contains, scenario, script
from tests.support.terminal import voicelab_here
from voicelab_gui import api

CHAT = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi there"}]


@pytest.fixture
def files(project):
    """Make a project with one run and one logged intent set. Return a function that reads it."""
    project.write("rows.csv", "word\nhello\n")
    project.write(".env", "A=b")
    project.write("set.csv", "text,intent\nhi,greeting\n")
    project.write("chats/chat.json", CHAT)
    project.file("metric.json", "metric", **contains("hello"))
    case = scenario(caller=script("{{word}}"), variables="rows.csv", metrics=["metric.json"])
    os.link(project.suite(None, case), project.folder / "linked.txt")
    for command in ("run suite.json --out old --shard 1/1", "run set.csv"):
        assert voicelab_here(*command.split(), cwd=project.folder).returncode == 0

    def read_all():
        paths = (path for path in project.folder.rglob("*") if path.suffix != ".pyc")
        return {path: path.read_bytes() for path in paths if path.is_file()}

    return read_all


def test_every_command_refuses_before_it_writes_anything(project, files):
    before = files()
    [scores] = project.folder.glob("old/calls/*/scores.json")
    for command in (
        *(f"run suite.json --junit {name}" for name in ("suite.json", "linked.txt", "rows.csv")),
        *(f"run suite.json --html {name}" for name in ("bot.py", "metric.json", ".env")),
        "run suite.json --out new --markdown new/run.json",
        "run suite.json --baseline old --junit old/run.json",
        "run suite.json --out old/calls/new",
        "run old --resume --junit rows.csv",
        "merge old --out new --junit suite.json",
        "report old --csv rows.csv",
        "report old --csv set.csv",
        f"report old --junit {scores.relative_to(project.folder)}",
        "export suite.json --out old/calls/suite.json",
        "run set.csv --junit set.csv",
        "run set.csv --log suite.json",
        "run set.csv --log new.jsonl --markdown new.jsonl",
        "intents score --markdown runs/evidence.log.jsonl",
        "intents noise set.csv --out suite.json --replace",
        "intents evidence --export runs/evidence.utterances.jsonl",
        "analyze chats --output chats/chat.json",
        "analyze chats --out new --output new/run.json",
        "agreement --fine-tune old/run.json",
    ):
        done = voicelab_here(*command.split(), cwd=project.folder)
        assert done.returncode == 2 and "another" in done.stderr, command
        assert files() == before, command
    with pytest.raises(api.InputError, match="one of the files that are read"):
        api.read_run(project.folder / "old").write_reports(junit=project.folder / "suite.json")


def test_a_report_may_replace_an_earlier_report_or_be_written_into_a_runs_folder(project, files):
    for command in 2 * (
        "report old --html old/report.html --csv calls.csv --junit r.xml",
        "intents evidence --run 1 --export utterances.csv",
        f"run set.csv --junit {os.devnull} --markdown {os.devnull}",
    ):
        assert voicelab_here(*command.split(), cwd=project.folder).returncode == 0, command
    assert json.loads((project.folder / "old/run.json").read_bytes())["kind"] == "run"
