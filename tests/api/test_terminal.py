import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.project import voicelab
from voicelab_gui import __version__
from voicelab_gui.cli.main import execute

COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:3[0-8]|9[0-7])[;m]")


def test_version(capsys):
    assert execute(["--version"]) == 0
    assert capsys.readouterr().out == f"Voice Lab {__version__}\n"


def test_no_color_takes_the_colour_out(project):
    def refusal(no_color):
        terminal = {"FORCE_COLOR": "1", "TERM": "xterm-256color", "NO_COLOR": no_color}
        return voicelab("list", "nowhere", cwd=project.folder, **terminal).stderr

    assert COLOUR.search(refusal(""))
    assert "not a folder" in (plain := refusal("1")) and not COLOUR.search(plain)


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")
def test_bash_completes_an_option():
    code = """eval "$(voicelab completion bash)"
        COMP_WORDS=(voicelab run --repe) COMP_CWORD=2
        _voicelab_completion voicelab; echo "${COMPREPLY[@]}" """
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    output = subprocess.check_output(
        ["bash", "-c", code], env=os.environ | {"PATH": path}, text=True
    )
    assert output == "--repeats\n"


@pytest.mark.parametrize("shell", ["zsh", "fish", "powershell"])
def test_the_other_shells_questions_are_answered(shell, capsys, monkeypatch):
    assert execute(["completion", shell]) == 0
    assert f"complete_{shell}" in capsys.readouterr().out
    monkeypatch.setenv("_VOICELAB_COMPLETE", f"complete_{shell}")
    monkeypatch.setenv("_TYPER_COMPLETE_ARGS", "voicelab resc")
    monkeypatch.setenv("_TYPER_COMPLETE_WORD_TO_COMPLETE", "resc")
    monkeypatch.setenv("_TYPER_COMPLETE_FISH_ACTION", "get-args")
    with pytest.raises(SystemExit):
        execute([])
    assert "rescore" in capsys.readouterr().out


def test_a_key_that_an_agent_prints_is_hidden(project):
    code = (
        "import os\ndef reply(text):\n    print('using', os.environ['SHOP_KEY'])\n    return text"
    )
    suite = project.suite(project.python_agent(code))
    done = voicelab("run", suite, cwd=project.folder, SHOP_KEY="sk-0123456789abcdef")
    assert "using" in done.stderr and "0123456789" not in done.stderr + done.stdout
