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


async def running(project, classifier, path=None, speech=None):
    path = path or project.write("set.csv", TABLE)
    chosen = choose_classifier(str(classifier))
    request = IntentRunRequest(
        path, load_set(path), chosen, project.folder / DEFAULT_LOG_PATH, speech=speech
    )
    return await run_intent_set(ModelPool(), request)


def outcomes(run):
    return [each.outcome for each in run.results]


def test_the_real_sets_give_the_reference_reports(project, shared):
    folder = shared / "data/nlu"
    for path in folder.glob("tool/*"):
        run = asyncio.run(running(project, "rule", path))
        wanted = folder / "reference" / f"{path.name}.report"
        assert build_memoriant_json(run.entry, run.results) == json.loads(
            wanted.with_name(f"{wanted.name}.json").read_bytes()
        )
        assert format_memoriant_report(run.entry, run.results) + "\n" == wanted.with_name(
            f"{wanted.name}.txt"
        ).read_text("utf-8")
    runs = [
        asyncio.run(running(project, "rule", path)) for path in sorted(folder.glob("skill/*.yaml"))
    ]
    assert list(map(outcomes, runs)) == [["pass"] * 3, ["pass", "ambiguous", "pass", "pass"]]


def test_the_commands_and_their_statuses(project):
    project.write("set.csv", TABLE)
    project.write("bad.yaml", "utterances: 3")

    def status(*arguments):
        status.done = voicelab_here(*arguments, cwd=project.folder)
        return status.done.returncode

    assert status("-v", "run", "--test-set=set.csv", "--format=json", "--note=first") == 0
    assert json.loads(status.done.stdout)["summary"]["pass_rate"] == 0.6667
    assert [status("run", f"--test-set={name}") for name in ("bad.yaml", "gone.yaml")] == [1, 2]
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
    assert [each["note"] for each in json.loads(status.done.stdout)["runs"]] == [
        "first",
        *["classifier=rule"] * 2,
    ]
    assert status("list", "--json") == 0
    assert [each["utterances"] for each in json.loads(status.done.stdout)["test_sets"]][:2] == [
        None,
        3,
    ]
    assert status("validate", ".") == 2
    assert "bad.yaml:1" in status.done.stdout


def test_rules_of_ones_own_and_a_function(project):
    rules = [
        {"name": "greeting", "cues": "what ... day/night; there"},
        {"name": "other", "cues": "hello\nplan"},
    ]
    own = project.file("c.json", "classifier", type="Rule", rules=rules)
    assert outcomes(asyncio.run(running(project, own))) == ["fail", "ambiguous", "pass"]
    code = project.write(
        "c.py", "def guess(text):\n    return {'h': ('GREETING', 0.1), 'w': ('x', 'low')}[text[0]]"
    )
    run = asyncio.run(running(project, f"{code}:guess"))
    assert outcomes(run) == ["error", "pass", "ambiguous"]
    assert "KeyError: 'c' (c.py, line 2)" in run.results[0].details


def test_a_key_in_a_functions_error_is_not_logged(project):
    os.environ["NLU_KEY"] = "a-made-up-key-0123"
    code = "import os\ndef classify(text): raise OSError('?key=' + os.environ['NLU_KEY'])"
    run = asyncio.run(running(project, project.write("c.py", code)))
    assert "?key=[hidden]" in run.results[0].details
    assert not any(b"made-up" in each.read_bytes() for each in project.folder.glob("runs/*"))


def test_a_wrong_label_path_is_an_error_and_no_label_is_not():
    classifier = choose_classifier("http://127.0.0.1:9/")
    assert classifier._read({"intent": None, "confidence": 0}).label == "ambiguous"
    with pytest.raises(CallFaultError, match='nothing at "intent"'):
        classifier._read({"label": "greeting", "confidence": 0.9})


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


def test_rasa_and_a_server_that_is_down(project):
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
        await web.SockSite(runner, place := socket.create_server(("127.0.0.1", 0))).start()
        url = f"http://127.0.0.1:{place.getsockname()[1]}/model/parse"
        file = project.file("c.json", "classifier", type="rasa", url=url, api_key_env="RASA_TOKEN")
        up = await running(project, file)
        await runner.cleanup()
        return up, await running(project, file)

    up, down = asyncio.run(both())
    assert (outcomes(up), outcomes(down)) == (["pass", "fail", "ambiguous"], ["error"] * 3)
    assert (down.score.value, down.entry.pass_rate) == (None, None)
    assert not any(b"a-secret" in each.read_bytes() for each in project.folder.glob("runs/*"))


def test_a_language_model_is_not_told_the_answer(project, server):
    def answer(request):
        said = request["messages"][1]["content"]
        return "I refuse" if "day" in said else '{"intent": "greeting", "confidence": 0.7}'

    file = project.file("c.json", "classifier", type="llm", model=server.model("m", answer))
    path = project.write("one.csv", "text,intent\nhello,greeting\nwhat a day,greeting\n")
    assert outcomes(asyncio.run(running(project, file, path))) == ["pass", "error"]
    assert "transfer_funds" in server.requests["m"][0]["messages"][0]["content"]


def test_llm_needs_only_a_key():
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        choose_classifier("llm").with_model()
    for provider in ("gemini", "openai", "anthropic"):
        os.environ[f"{provider.upper()}_API_KEY"] = "a-made-up-key"
        assert choose_classifier("llm").with_model().model.model.startswith(f"{provider}/")


@pytest.mark.embedded
def test_the_local_classifier_goes_by_meaning(project):
    project.write(
        "e.csv",
        "text,intent\nwill it rain,weather\nis it sunny out,weather\n"
        "play a song,music\nput on some jazz,music\n",
    )
    file = project.file("c.json", "classifier", type="local", examples="e.csv")
    tests = "text,intent\ntomorrow's forecast,weather\nI want to hear an album,music\n"
    tests += "file my taxes,oos\nplay a song,weather\n"
    run = asyncio.run(running(project, file, project.write("t.csv", tests)))
    assert outcomes(run) == ["pass", "pass", "pass", "fail"]
    assert "1 test utterance" in run.warnings[0]


@pytest.mark.embedded
def test_real_noise_says_who_broke(project):
    path = project.write(
        "t.csv", "text,intent\nPlease cancel it,cancel_service\nwhat a day,greeting\n"
    )
    speech = IntentAudioSettings(snr_db=[-10], voices=["en_US-john-medium"], speeds=[1])
    spoken = asyncio.run(running(project, "rule", path, speech)).results[2:]
    assert [(each.snr_db, each.blame) for each in spoken] == [
        (None, ""),
        (-10, "recogniser"),
        (None, "classifier"),
        (-10, "classifier"),
    ]
    clean, noisy = (decode_audio(project.folder / "runs" / each.audio) for each in spoken[2:])
    assert noisy.std() > 2 * clean.std()
