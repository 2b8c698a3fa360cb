"""Each page's `sh` blocks are run, in order, in a copy of the sample project.

That copy is in text mode and has a script in place of its simulated caller, so that it needs no
model. tests/workflows/test_samples.py runs the sample as it ships.
"""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import typer

from tests.support.manual import PAGES, File, commands, inline, steps
from tests.support.project import ROOT, script
from tests.support.terminal import voicelab_here
from voicelab_gui.cli.app import app
from voicelab_gui.workflows.demo import prepare_demo

# These are only parsed. A pattern is searched for in "PAGE: COMMAND".
NOT_RUN = {
    r": make ": "sets up the environment that the tests are already in",
    r": \. \.venv/bin/activate": "the tests are already in that environment",
    r": (sudo apt-get|pip) install": "installs; tests/packaging does that in a clean environment",
    r": dist/voicelab/": "needs the bundle, which `make bundle` builds and tries",
    r": (dask |voicelab run .*--cluster tcp)": "tests/runner/test_cluster.py starts a real cluster",
    r": python benchmarks/": "a benchmark takes minutes",
    r"measurements\.md: voicelab ": "a measurement takes many minutes",
    r": voicelab measure-judge .*openai/NAME": "needs a provider's model",
}
TRANSCRIBES = ("docs/intents.md", "docs/recordings.md", "docs/moving/replay.md")
# Real files of the other tools, by the name that the page gives them.
BROUGHT = {
    "docs/moving/voice-lab.md": {".": "voice-lab/matrix"},
    "docs/moving/fine-voicing.md": {".": "fine-voicing"},
    "docs/moving/eva.md": {name: f"eva/{name}" for name in ("data", "configs", "output")},
    "docs/moving/memoriant.md": {
        ".": "nlu/tool",
        "evidence.log.jsonl": "nlu/reference/evidence.log.jsonl",
    },
}
FOLLOWS = {"docs/results.md": ["docs/comparing.md"]}
PROGRAMS = ("voicelab", "voice-lab")
CLI = typer.main.get_command(app)


def is_run(page, command):
    return not any(re.search(pattern, f"{page}: {command.text}") for pattern in NOT_RUN)


def lay_out_the_sample(folder):
    prepare_demo(folder)
    changes = {
        "suites/pharmacy.json": {"mode": "text", "models": {}},
        "scenarios/refill.json": {"caller": script("Please refill 4417.", "No, goodbye.")},
    }
    for name, change in changes.items():
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_bytes()) | change))
    (folder / "prompt.txt").write_text("You answer a shop's phone. Never give a discount.")
    [call] = ROOT.glob("tests/formats/v1/stored/voice/calls/*")
    sides = [soundfile.read(call / f"{side}.wav")[0] for side in ("caller", "agent")]
    (folder / "calls").mkdir()
    for name in ("call.mp3", "conversation.wav", "calls/first.wav"):
        soundfile.write(folder / name, np.column_stack(sides), 16_000)


def bring(files, data, folder):
    for name, source in files.items():
        if (data / source).is_dir():
            shutil.copytree(
                data / source, folder / name, copy_function=shutil.copyfile, dirs_exist_ok=True
            )
        else:
            shutil.copyfile(data / source, folder / name)


def status_and_output(text):
    words = shlex.split(text)
    if words[0] == "export":
        words.pop(0)
    while words and re.match(r"[A-Z_]+=", words[0]):
        name, _, value = words.pop(0).partition("=")
        os.environ[name] = value
    match words:
        case []:
            pass
        case ["cd", folder]:
            os.chdir(folder)
        case ["python", file]:
            runpy.run_path(file, run_name="__main__")
        case [program, *arguments] if program in PROGRAMS:
            assert "://" not in text, "An address is never contacted. Name this in NOT_RUN."
            done = voicelab_here(*arguments)
            return done.returncode, done.stdout + done.stderr
        case ["pytest" | "eval", *_]:
            path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
            done = subprocess.run(
                ["bash", "-c", text],
                env=os.environ | {"PATH": path},
                capture_output=True,
                text=True,
            )
            return done.returncode or int("not found" in done.stderr), done.stdout + done.stderr
        case _:
            pytest.fail(f"Teach this test to run `{text}`, or give the reason in NOT_RUN.")
    return 0, ""


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.embedded] if page in TRANSCRIBES else [])
        for page in PAGES
        if any(is_run(page, command) for command in commands(page))
    ],
)
def test_the_pages_commands_end_as_it_says(page, tmp_path, monkeypatch, request, own_kinds):
    folder = tmp_path / "voicelab-demo"
    if page in BROUGHT:
        folder.mkdir()
        bring(BROUGHT[page], request.getfixturevalue("shared") / "data", folder)
    else:
        lay_out_the_sample(folder)
    monkeypatch.chdir(tmp_path if page == "README.md" else folder)
    for each in (*FOLLOWS.get(page, ()), page):
        for step in steps(each):
            if isinstance(step, File):
                Path(step.name).write_text(step.text, "utf-8")
            elif is_run(each, step):
                status, output = status_and_output(step.text)
                assert status == step.status, f"{step.text}\n{output}"


def command_named_by(words):
    command = CLI
    while words and words[0] in getattr(command, "commands", {}):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def options_of(command):
    own = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    return own.union(["--help"], *map(options_of, getattr(command, "commands", {}).values()))


def test_what_is_not_run_has_its_reason_and_would_be_understood():
    unrun = [(page, it.text) for page in PAGES for it in commands(page) if not is_run(page, it)]
    for pattern in NOT_RUN:
        assert any(re.search(pattern, f"{page}: {text}") for page, text in unrun), pattern
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text("utf-8"), re.M)
    for page, text in unrun:
        match shlex.split(text):
            case [program, *words] if program in PROGRAMS:
                command, words = command_named_by(words)
                assert not hasattr(command, "commands"), (page, text)
                # Raises for an unknown option or a missing value, but looks for no file.
                _, left_over, _ = command.make_parser(typer.Context(command)).parse_args(words)
                assert not left_over, (page, text)
            case ["make", target, *_]:
                assert target in targets, (page, text)
            case ["python", file, *_]:
                assert (ROOT / file).is_file(), (page, text)


@pytest.mark.parametrize("page", PAGES)
def test_a_command_or_option_that_a_sentence_names_exists(page):
    for span in (part.content for part in inline(page, "code_inline")):
        first, *words = span.split()
        if first in PROGRAMS:
            command, words = command_named_by(words)
            is_group = hasattr(command, "commands")
            assert not (is_group and words and re.match("[a-z]", words[0])), span
        elif first.startswith("--") and not first.startswith("--voicelab"):
            command, words = CLI, [first, *words]
        else:
            continue
        named = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(words)))
        assert named <= options_of(command), span
