import asyncio
import json
import os
import socket

import pytest
from aiohttp import web
from junitparser import JUnitXml

from tests.support.terminal import voicelab_here
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.core.errors import CallFaultError, InputError
from voicelab_gui.intents.classifiers.loading import choose_classifier
from voicelab_gui.intents.evidence_log import DEFAULT_LOG_PATH
from voicelab_gui.intents.reports import build_memoriant_json, format_memoriant_report
from voicelab_gui.intents.set_files import find_sets, load_set
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.workflows.intents.audio_run import IntentAudioSettings
from voicelab_gui.workflows.intents.run import IntentRunRequest, run_intent_set

TABLE = (
    'text,intent\n"cancel my ""plan""",cancel_service\nhello there,greeting\nwhat a day,greeting\n'
)


async def run_set(project, classifier, path=None, speech=None):
    path = path or project.write("set.csv", TABLE)
    loaded = choose_classifier(str(classifier))
    request = IntentRunRequest(
        path, load_set(path), loaded, project.folder / DEFAULT_LOG_PATH, speech=speech
    )
    return await run_intent_set(ModelPool(), request)


def outcomes(run):
    return [result.outcome for result in run.results]


def test_the_real_sets_give_the_reference_reports(project, shared):
    folder = shared / "data/nlu"
    for path in folder.glob("tool/*"):
        run = asyncio.run(run_set(project, "rule", path))
        reference = folder / "reference" / f"{path.name}.report"
        assert build_memoriant_json(run.entry, run.results) == json.loads(
            reference.with_name(f"{reference.name}.json").read_bytes()
        )
        assert format_memoriant_report(run.entry, run.results) + "\n" == reference.with_name(
            f"{reference.name}.txt"
        ).read_text("utf-8")
    runs = [
        asyncio.run(run_set(project, "rule", path)) for path in sorted(folder.glob("skill/*.yaml"))
    ]
    assert list(map(outcomes, runs)) == [["pass"] * 3, ["pass", "ambiguous", "pass", "pass"]]


def test_a_memoriant_set_gives_reports_in_memoriants_formats(project):
    path = project.write(
        "set.yaml",
        """
        test_set_id: leaving
        expected_label: cancel_service
        utterances:
          - {id: a, text: Terminate it today}
          - {id: b, text: Hey you}
          - {id: c, text: I am off}
        """,
    )
    run = asyncio.run(run_set(project, "rule", path))
    report = build_memoriant_json(run.entry, run.results)
    assert report["summary"] == {
        "total": 3,
        "passes": 1,
        "fails": 0,
        "ambiguous": 2,
        "pass_rate": 0.3333,
    }
    assert report["results"][0] == {
        "utterance_id": "a",
        "text": "Terminate it today",
        "expected_label": "cancel_service",
        "predicted_label": "cancel_service",
        "outcome": "pass",
        "confidence": 0.333,
        "details": "matched 1 keyword(s)",
    }
    assert report["examples"] == {"failed": [], "ambiguous": report["results"][1:]}
    lines = format_memoriant_report(run.entry, run.results).splitlines()
    assert lines[:3] == ["=== Robustness Report: leaving ===", "", "  Total utterances : 3"]
    assert "  Pass rate        : 33.3%" in lines
    assert "  c        ambiguous    cancel_service       ambiguous            I am off" in lines
    assert lines[-3:] == [
        "--- Ambiguous utterances ---",
        "  [b] expected=cancel_service predicted=greeting | Hey you",
        "  [c] expected=cancel_service predicted=ambiguous | I am off",
    ]


def test_an_unchanged_classifier_keeps_the_version_that_existing_logs_store():
    assert choose_classifier("rule").fingerprint() == "f001e675"
    assert choose_classifier("llm", model="openai/m").fingerprint() == "2846f5fc"


def test_each_command_exits_with_the_right_status(project):
    project.write("set.csv", TABLE)
    project.write("bad.yaml", "utterances: 3")

    def status(*arguments):
        status.done = voicelab_here(*arguments, cwd=project.folder)
        return status.done.returncode

    assert status("-v", "run", "--test-set=set.csv", "--format=json", "--note=first") == 0
    assert json.loads(status.done.stdout)["summary"]["pass_rate"] == 0.6667
    assert [status("run", f"--test-set={name}") for name in ("bad.yaml", "gone.yaml")] == [1, 2]
    assert status("run", "--test-set=bad.yaml", "--json") == 1
    assert json.loads(status.done.stdout)["problems"]
    assert status("run", "set.csv", "--json", "--junit=r.xml") == 1
    assert json.loads(status.done.stdout)["counts"] == {
        "pass": 2,
        "fail": 0,
        "ambiguous": 1,
        "error": 0,
    }
    assert JUnitXml.fromfile(str(project.folder / "r.xml")).failures == 1
    assert status("intents", "noise", "set.csv") == 0
    assert status("intents", "score", "fixtures/set_augmented.yaml", "--min-score=99") == 1
    assert status("intents", "score", "--min-score=10", "--markdown=s.md") == 0
    assert status("intents", "evidence", "--json") == 0
    assert [run["note"] for run in json.loads(status.done.stdout)["runs"]] == [
        "first",
        *["classifier=rule"] * 2,
    ]
    assert status("list", "--json") == 0
    assert [entry["utterances"] for entry in json.loads(status.done.stdout)["test_sets"]][:2] == [
        None,
        3,
    ]
    assert status("validate", ".") == 2
    assert "bad.yaml:1" in status.done.stdout


def test_custom_rules_and_a_python_function_can_classify(project):
    rules = [
        {"name": "greeting", "cues": "what ... day/night; there"},
        {"name": "other", "cues": "hello\nplan"},
    ]
    rules_file = project.file("c.json", "classifier", type="Rule", rules=rules)
    assert outcomes(asyncio.run(run_set(project, rules_file))) == ["fail", "ambiguous", "pass"]
    code = project.write(
        "c.py", "def guess(text):\n    return {'h': ('GREETING', 0.1), 'w': ('x', 'low')}[text[0]]"
    )
    run = asyncio.run(run_set(project, f"{code}:guess"))
    assert outcomes(run) == ["error", "pass", "ambiguous"]
    assert "KeyError: 'c' (c.py, line 2)" in run.results[0].details


def test_a_key_in_a_functions_error_is_not_logged(project):
    os.environ["NLU_KEY"] = "a-made-up-key-0123"
    code = "import os\ndef classify(text): raise OSError('?key=' + os.environ['NLU_KEY'])"
    run = asyncio.run(run_set(project, project.write("c.py", code)))
    assert "?key=[hidden]" in run.results[0].details
    assert not any(b"made-up" in path.read_bytes() for path in project.folder.glob("runs/*"))


def test_a_wrong_label_path_is_an_error_and_no_label_is_not():
    classifier = choose_classifier("http://127.0.0.1:9/")
    assert classifier._parse_reply({"intent": None, "confidence": 0}).label == "ambiguous"
    with pytest.raises(CallFaultError, match='nothing at "intent"'):
        classifier._parse_reply({"label": "greeting", "confidence": 0.9})


def test_options_that_would_be_ignored_are_refused(project):
    project.write("set.csv", TABLE)
    project.write("out.json", voicelab_here("run", "set.csv", "--json", cwd=project.folder).stdout)
    assert find_sets(project.folder) == [project.folder / "set.csv"]
    for arguments in (
        ("score", "--classifier=llm"),
        ("score", "set.csv", "--log=set.csv"),
        ("evidence", "--test-set=other", "--archive"),
    ):
        assert voicelab_here("intents", *arguments, cwd=project.folder).returncode == 2
    assert (project.folder / DEFAULT_LOG_PATH).exists()
    assert (project.folder / "set.csv").read_text("utf-8") == TABLE


def test_rasa_classifies_and_a_stopped_server_gives_errors(project):
    os.environ["RASA_TOKEN"] = "a-secret-token"

    async def parse(request):
        text = (await request.json())["text"]
        names = {'cancel my "plan"': "cancel_service", "hello there": "bye"}
        assert request.query["token"] == "a-secret-token"
        return web.json_response(
            {"intent": {"name": names.get(text, "nlu_fallback"), "confidence": 0.8}}
        )

    async def both():
        (app := web.Application()).router.add_post("/model/parse", parse)
        await (runner := web.AppRunner(app)).setup()
        await web.SockSite(runner, listener := socket.create_server(("127.0.0.1", 0))).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/model/parse"
        file = project.file("c.json", "classifier", type="rasa", url=url, api_key_env="RASA_TOKEN")
        up = await run_set(project, file)
        await runner.cleanup()
        return up, await run_set(project, file)

    up, down = asyncio.run(both())
    assert (outcomes(up), outcomes(down)) == (["pass", "fail", "ambiguous"], ["error"] * 3)
    assert (down.score.value, down.entry.pass_rate) == (None, None)
    assert not any(b"a-secret" in path.read_bytes() for path in project.folder.glob("runs/*"))


def test_a_language_model_is_not_told_the_answer(project, server):
    def answer(request):
        utterance = request["messages"][1]["content"]
        return "I refuse" if "day" in utterance else '{"intent": "greeting", "confidence": 0.7}'

    file = project.file("c.json", "classifier", type="llm", model=server.model("m", answer))
    path = project.write("one.csv", "text,intent\nhello,greeting\nwhat a day,greeting\n")
    assert outcomes(asyncio.run(run_set(project, file, path))) == ["pass", "error"]
    assert "transfer_funds" in server.requests["m"][0]["messages"][0]["content"]


def test_llm_needs_only_a_key():
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        choose_classifier("llm").with_model()
    for provider in ("gemini", "openai", "anthropic"):
        os.environ[f"{provider.upper()}_API_KEY"] = "a-made-up-key"
        assert choose_classifier("llm").with_model().model.model.startswith(f"{provider}/")


@pytest.mark.embedded
def test_the_local_classifier_classifies_by_meaning(project):
    project.write(
        "e.csv",
        "text,intent\nwill it rain,weather\nis it sunny out,weather\n"
        "play a song,music\nput on some jazz,music\n",
    )
    file = project.file("c.json", "classifier", type="local", examples="e.csv")
    tests = "text,intent\ntomorrow's forecast,weather\nI want to hear an album,music\n"
    tests += "file my taxes,oos\nplay a song,weather\n"
    run = asyncio.run(run_set(project, file, project.write("t.csv", tests)))
    assert outcomes(run) == ["pass", "pass", "pass", "fail"]
    assert "shares 1 utterance with the examples" in run.warnings[0]


@pytest.mark.embedded
def test_a_spoken_miss_is_blamed_on_the_recogniser_or_the_classifier(project):
    path = project.write(
        "t.csv", "text,intent\nPlease cancel it,cancel_service\nwhat a day,greeting\n"
    )
    speech = IntentAudioSettings(snr_db=[-10], voices=["en_US-john-medium"], speeds=[1])
    spoken = asyncio.run(run_set(project, "rule", path, speech)).results[2:]
    assert [(result.snr_db, result.blame) for result in spoken] == [
        (None, ""),
        (-10, "recogniser"),
        (None, "classifier"),
        (-10, "classifier"),
    ]
    clean, noisy = (decode_audio(project.folder / "runs" / result.audio) for result in spoken[2:])
    assert noisy.std() > 2 * clean.std()
