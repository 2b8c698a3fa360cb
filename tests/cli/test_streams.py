"""Exit statuses and printing, when the project's code or the reader of the output misbehaves."""

import asyncio
import io
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from junitparser import JUnitXml

from tests.support.project import command, scenario, voicelab
from tests.support.terminal import voicelab_here
from voicelab_gui import api
from voicelab_gui.runner.ipc.engine_client import EngineProcess
from voicelab_gui.runner.request import RunRequest, SuiteFile
from voicelab_gui.util.print_filter import FilteredStream

KEY = "sk-0123456789abcdefghij"
ATTACK = "\n::error::a\n  ::add-mask::b\r::warning::c ##[error]d ##vso[task.x]e \x1b]0;f\x07\x9b2J"
NOISY_AGENT = f"""
    import ctypes, logging, os, subprocess, sys

    def reply(text):
        text = os.environ["DESK_API_KEY"] + {ATTACK!r} + "\\n"
        print("print", text)
        sys.stdout.buffer.write(f"buffer {{text}}".encode())
        for byte in f"bytes {{text}}".encode():
            os.write(2, bytes([byte]))
        child = "import os, sys; os.write(1, sys.stdin.buffer.read())"
        subprocess.run([sys.executable, "-Sc", child], input=f"child {{text}}".encode())
        if os.name == "posix":
            ctypes.CDLL(None).puts(f"libc {{text}}".encode())
        logging.getLogger("desk").warning("log %s", text)
        return {ATTACK!r}
"""
PRINT_METHODS = ("print", "buffer", "bytes", "child", *(["libc"] if os.name == "posix" else []))
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs glibc or /dev/full.")


def assert_inert(text):
    assert KEY not in text
    assert not re.search(r"(?m)^\s*::|##\w*\[|[\x1b\x07\x9b\r]", text), text


def assert_filtered(text):
    assert_inert(text)
    assert [method for method in PRINT_METHODS if f"{method} [hidden]" not in text] == []


@pytest.fixture
def noisy_suite(project):
    project.write(".env", f"DESK_API_KEY={KEY}")
    return project.suite(project.python_agent(NOISY_AGENT), scenario(f"::error::{ATTACK}"))


@pytest.mark.parametrize("options", [(), ("--workers=2", "--repeats=2", "--concurrency=2")])
def test_an_agent_cannot_print_or_say_a_key_or_a_ci_command(project, noisy_suite, options):
    reports = ("--markdown=r.md", "--junit=r.xml")
    done = voicelab("run", noisy_suite, "--json", *reports, *options, cwd=project.folder)
    assert_filtered(done.stderr)
    assert_inert(done.stdout)
    summary = json.loads(done.stdout)
    assert "##vso[task.x]" in summary["calls"][0]["turns"][-1]["text"]
    assert_inert(voicelab_here("show", summary["run"], "--transcripts").stdout)
    for name in ("r.md", "r.xml"):
        assert_inert((project.folder / name).read_text("utf-8"))


def test_the_windows_log_gets_no_key_from_an_agents_child_process(project, noisy_suite, caplog):
    caplog.set_level("INFO", "voicelab_gui")
    request = RunRequest(SuiteFile(noisy_suite), project.folder)
    asyncio.run(EngineProcess(request).run(lambda update: None))
    while not all(
        f"{method} " in caplog.text for method in PRINT_METHODS
    ):  # A thread reads the log.
        time.sleep(0.01)
    assert_filtered("\n".join(caplog.messages))


def test_the_python_api_filters_printing_and_then_restores_the_streams(noisy_suite, capfd):
    streams = sys.stdout, sys.stderr
    api.run(noisy_suite, out=noisy_suite.parent / "run")
    assert_filtered("".join(capfd.readouterr()))
    os.write(1, b"::ours")
    assert (capfd.readouterr().out, (sys.stdout, sys.stderr)) == ("::ours", streams)


def test_a_wrapped_cell_and_an_intents_label_cannot_hold_a_ci_command(project):
    utterances = [{"text": f"{'x' * n} ::error::y " * 9, "intent": ATTACK} for n in range(20, 60)]
    project.write("set.json", utterances)
    for arguments in (["set.json"], ["set.json", "--json"], ["--test-set", "set.json"]):
        assert_inert(voicelab_here("run", *arguments, cwd=project.folder).stdout)


@given(st.lists(st.sampled_from([*":#[ \n\rx", "vso", "\x1b", "[0m", "::"]), max_size=12))
def test_a_ci_command_cannot_be_printed_in_pieces(pieces):
    stream = FilteredStream(printed := io.StringIO())
    for piece in pieces:
        stream.write(piece)
    stream.finish()
    assert_inert(printed.getvalue())


@pytest.mark.parametrize(
    "code",
    [
        "def reply(text): os._exit(0)",
        "os._exit(0)\ndef reply(text): return 'hello'",
        "async def reply(text): os._exit(1)",
        "def reply(text): os.execlp('true', 'true')",
        "def reply(text):\n try: os._exit(0)\n except BaseException: return 'hello'",
    ],
    ids=["reply", "import", "async", "exec", "caught"],
)
def test_an_agent_that_would_end_the_process_gives_status_3_and_its_reports(project, code):
    suite = project.suite(project.python_agent(f"import os\n{code}"))
    done = voicelab_here("run", suite, "--junit", "r.xml", cwd=project.folder)
    assert done.returncode == 3 and "would have ended Voice Lab" in done.stdout
    assert JUnitXml.fromfile(str(project.folder / "r.xml")).errors == 1
    assert api.run(suite, out=project.folder / "again").outcome == "error"


def test_a_metric_or_a_classifier_that_would_end_the_process_gives_status_3(project):
    project.write("own.py", "import os\ndef check(call): os._exit(0)\nclassify = check\n")
    check = project.file("m.json", "metric", name="Own", type="python", source="own.py")
    project.write("set.csv", "text,intent\nhi,greeting\n")
    project.run(project.suite())
    for arguments in (
        ("rescore", project.last_run.path, "--metric", check),
        ("run", project.suite(metrics=["m.json"])),
        ("run", "set.csv", "--classifier", "own.py:check"),
    ):
        assert voicelab_here(*arguments, cwd=project.folder).returncode == 3, arguments


@pytest.mark.parametrize(
    ("code", "status"),
    [
        pytest.param("def reply(text): ctypes.CDLL(None).exit(0)", 3, marks=on_linux),
        ("atexit.register(os._exit, 0)\ndef reply(text): return 'no'", 1),
    ],
    ids=["C", "atexit"],
)
def test_neither_c_code_nor_an_exit_handler_can_choose_the_status(project, code, status):
    suite = project.suite(project.python_agent(f"import atexit, ctypes, os\n{code}"))
    done = subprocess.run(command("run", suite), cwd=project.folder, capture_output=True)
    assert done.returncode == status


@on_linux
@pytest.mark.parametrize("fault", ["closed", "full", "unread"])
def test_reports_are_written_when_standard_output_cannot_be(project, fault):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end, "wb") as unread, Path("/dev/full").open("wb") as full:
        done = subprocess.run(
            command("run", project.suite(), "--junit", "r.xml", "--json"),
            cwd=project.folder,
            stdout=full if fault == "full" else unread,
            stderr=subprocess.PIPE,
            preexec_fn=(lambda: os.close(1)) if fault == "closed" else None,
            encoding="utf-8",
        )
    assert done.returncode == 4
    assert done.stderr.splitlines()[-1].startswith("Could not write standard output"), done.stderr
    assert JUnitXml.fromfile(str(project.folder / "r.xml")).tests == 1


def test_a_tool_that_would_end_the_process_gives_status_3(project):
    project.write("tools.py", "import os\ndef book(): os._exit(0)")
    tool = {
        "name": "book",
        "description": "Books.",
        "mock": {"source": "tools.py"},
    }
    code = "def reply(text, call):\n    call.tool('book')\n    return 'hello'"
    suite = project.suite(project.python_agent(code), scenario(tools=[tool]))
    done = voicelab_here("run", suite, cwd=project.folder)
    assert done.returncode == 3 and "would have ended Voice Lab" in done.stdout, done.stderr
