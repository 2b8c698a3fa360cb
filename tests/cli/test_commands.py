"""Each command's basic behaviour, mostly tested in a separate process."""

import json
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import typer

from tests.support.model_server import tool_call
from tests.support.project import command, contains, said, scenario, script, voicelab
from voicelab_gui.cli.app import app


def as_json(done, status):
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def iter_commands(parent):
    yield parent
    for child in getattr(parent, "commands", {}).values():
        yield from iter_commands(child)


def test_every_command_and_option_has_a_sentence_of_help():
    for described in iter_commands(typer.main.get_command(app)):
        for item in (described, *described.params):
            if not item.hidden:
                assert item.help and item.help[0].isupper() and item.help.endswith("."), item.name


def test_the_contracts_text_suite_runs_through_litellm(shared, project, server):
    def agent(request):
        last = request["messages"][-1]
        if last["role"] == "tool":
            return f"That is {json.loads(last['content'])['price']}."
        return (
            tool_call("look_up", number="4417") if "cost" in last["content"] else "Happy to help."
        )

    server.model("agent", agent)
    server.model(
        "caller", lambda request: "When is 4417 ready?" if len(request["messages"]) < 3 else "Bye."
    )
    server.model("judge", '{"reason": "Polite.", "evidence": [0], "verdict": "pass"}')
    # The file names port 8000, which may be taken on this machine.
    for file in (shared / "contract").iterdir():
        project.write(file.name, file.read_text().replace("http://127.0.0.1:8000/v1", server.url))

    arguments = ("run", "text-suite.json", "--out", "out", "--junit", "j.xml", "--json")
    summary = as_json(voicelab(*arguments, cwd=project.folder, PHARMACY_KEY="pharmacy-secret"), 0)

    assert summary["counts"] == {"pass": 4, "fail": 0, "invalid": 0, "error": 0}
    assert summary["run"] == str(project.folder / "out")
    scripted, _, simulated, _ = summary["calls"]
    assert said(scripted) == [
        "What does refill 4417 cost?",
        "That is $12.",
        "Thanks, goodbye.",
        "Happy to help.",
    ]
    assert scripted["tool_calls"] == [
        {"name": "look_up", "arguments": {"number": "4417"}, "result": {"price": "$12"}}
    ]
    assert (len(scripted["latencies_ms"]), scripted["cost_usd"], scripted["tracks"]) == (
        2,
        None,
        {},
    )
    assert (simulated["turns"][0]["speaker"], simulated["metrics"]["stays polite"]["status"]) == (
        "agent",
        "pass",
    )
    assert server.keys == {"pharmacy-secret"}
    assert as_json(voicelab("show", "out", "--json", cwd=project.folder), 0) == summary
    assert len(ElementTree.parse(project.folder / "j.xml").findall(".//testcase")) == 4


def test_every_command_works_with_no_qt_no_portaudio_and_no_embedded_models(project, tmp_path):
    broken = tmp_path / "broken"
    broken.mkdir()
    (broken / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    (broken / "sitecustomize.py").write_text(
        "import sys\nsys.modules.update(dict.fromkeys(['PySide6', 'xllamacpp', 'piper']))"
    )
    project.suite()
    project.write("theirs.json", {"a": {"system_prompt": "Hi.", "persona": {"name": "Ana"}}})

    def run(*arguments):
        return voicelab(*arguments, cwd=project.folder, PYTHONPATH=str(broken))

    for arguments in (
        "validate .",
        "export suite.json --out ci/suite.json",
        "run ci/suite.json --out out",
        "show out --transcripts",
        "import theirs.json --out imported",
        "--version",
    ):
        assert run(*arguments.split()).returncode == 0, arguments
    listing = as_json(run("list", "--json"), 0)
    assert (len(listing["suites"]), listing["runs"][0]["counts"]["pass"]) == (3, 1)
    checks = {check["name"]: check for check in as_json(run("doctor", "--json"), 0)["checks"]}
    assert "PortAudio is not installed" in checks["Speakers"]["detail"]
    assert "no display" in checks["Window"]["detail"]
    assert "[local]" in as_json(run("demo", "--json"), 2)["error"]
    assert "no display" in run(".").stderr


def test_validate_reports_each_problems_severity_file_pointer_and_line(project):
    suite = project.suite(None, scenario(metrics=[]))
    [warning] = as_json(voicelab("validate", suite, "--json", cwd=project.folder), 0)["problems"]
    assert (warning["severity"], warning["file"], warning["pointer"]) == (
        "warning",
        str(suite),
        "/scenarios/0/metrics",
    )
    assert '"metrics"' in suite.read_text().splitlines()[warning["line"] - 1]
    project.suite(repeats="many")
    done = voicelab("validate", ".", cwd=project.folder)
    assert done.returncode == 2
    assert 'error: /repeats: "Repeats" should be a whole number.' in done.stdout


def test_a_run_with_no_metrics_or_no_matching_scenario_never_exits_0(project):
    project.suite(None, scenario(metrics=[]))
    assert (
        as_json(voicelab("run", "suite.json", "--json", cwd=project.folder), 3)["counts"]["error"]
        == 1
    )
    refusal = as_json(
        voicelab("run", "suite.json", "--scenario", "helo", "--json", cwd=project.folder), 2
    )
    assert 'Did you mean "hello"?' in refusal["error"]


@pytest.mark.parametrize(
    "arguments",
    ["run missing.json", "run", "show .", "list nowhere", "run suite.json --repeats 0", "rnu"],
)
def test_bad_usage_exits_2_with_one_json_document(project, arguments):
    assert as_json(voicelab(*arguments.split(), "--json", cwd=project.folder), 2)["error"]


def test_any_name_survives_a_windows_console_and_an_unwritten_report_exits_4(
    project,
):
    name = "Łódź → 東京"
    project.suite(None, scenario(name, metrics=[contains("never")]))
    done = voicelab(
        "run",
        "suite.json",
        "--junit",
        "j.xml",
        "--out",
        "out",
        cwd=project.folder,
        PYTHONIOENCODING="cp1252",
    )
    assert done.returncode == 1
    for file in ("j.xml", "out/run.json"):
        assert name in (project.folder / file).read_text("utf-8")
    assert (
        voicelab("run", "suite.json", "--junit", "j.xml/j.xml", cwd=project.folder).returncode == 4
    )
    assert voicelab("run", "suite.json", "--out", "j.xml/out", cwd=project.folder).returncode == 4


def test_an_agents_words_are_printed_as_plain_text(project):
    words = "[red]<b>\x1b[2J\x00 \ud800"
    agent = project.python_agent(
        f"def reply(text):\n    print('noise')\n    assert text == 'a'\n    return {words!r}"
    )
    project.suite(
        agent, scenario("fails", caller=script("a")), scenario("breaks", caller=script("b"))
    )
    done = voicelab(
        "run", "suite.json", "--out", "out", "--junit", "j.xml", "--json", cwd=project.folder
    )
    assert said(as_json(done, 1)["calls"][0])[1].startswith("[red]<b>\x1b[2J")
    shown = voicelab("show", "out", "--transcripts", cwd=project.folder).stdout
    assert "[red]<b>" in shown
    assert "\x1b" not in shown
    report = ElementTree.parse(project.folder / "j.xml")
    assert [case[0].tag for case in report.iter("testcase")] == ["failure", "error"]
    assert "[red]<b>" in report.findtext(".//system-out")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_hangs_up_and_leaves_a_readable_run(project):
    project.suite(
        project.python_agent(
            "import time\ndef reply(text):\n    print('stuck', flush=True)\n    time.sleep(99)"
        )
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command("run", "suite.json", "--json"), cwd=project.folder, **pipes
    ) as process:
        next(line for line in process.stderr if "stuck" in line)
        process.send_signal(signal.SIGINT)
        summary = json.loads(process.stdout.read())
    assert (process.returncode, summary["stopped"]) == (3, "The run was cancelled.")
    assert said(summary["calls"][0]) == ["Hello"]
