import asyncio
import json
from typing import Literal

import pytest
import soundfile

from tests.support.project import contains, scenario, script, voicelab
from tests.support.sound import RATE, tone
from voicelab_gui import api
from voicelab_gui.audio.vad import LevelDetector
from voicelab_gui.config.registry import list_kind_names
from voicelab_gui.config.schemas.generator import load_schema
from voicelab_gui.providers.keys import load_env_files
from voicelab_gui.workflows.export.suite import export_suite

MINE = {"name": "mine", "type": "mine"}


def register_metric(answer):
    @api.register
    class Mine(api.Metric):
        type: Literal["mine"]

        def check(self, call):
            return answer(call)


def only_call(project, agent=None, suite=None, **fields):
    [call] = api.run(project.suite(agent, scenario(**fields), **suite or {})).calls
    return call


@pytest.mark.parametrize(
    ("answer", "outcome", "words"),
    [
        (lambda call: api.Score("fail", call.turns[1].text), "fail", "You said Hello"),
        (lambda call: 1 / 0, "error", "ZeroDivisionError"),
        (lambda call: True, "error", "not a Score"),
        (lambda call: api.Score("great", ""), "error", "status"),
    ],
)
def test_a_metric_decides_a_call_and_a_broken_one_is_an_error(project, answer, outcome, words):
    register_metric(answer)
    call = only_call(project, metrics=[MINE])
    assert call.outcome == outcome and words in call.reason


def test_a_schema_includes_a_type_that_was_registered_after_it_was_first_loaded(project):
    assert '"mine"' not in json.dumps(load_schema("metric"))
    register_metric(lambda call: None)
    assert '"mine"' in json.dumps(load_schema("metric"))
    exported = export_suite(project.suite(metrics=[MINE]), project.folder / "ci.json")
    assert any("VOICELAB_PLUGINS" in note for note in exported.notes)


def test_a_class_that_cannot_be_registered_is_refused_with_the_cause():
    class Unchecking(api.Metric):
        type: Literal["a"]

    class Unnamed(api.Metric):
        def check(self, call): ...

    class Taken(Unnamed):
        type: Literal["contains"]

    causes = {dict: "subclass", Unchecking: "check", Unnamed: "Literal", Taken: "already"}
    for kind, words in causes.items():
        with pytest.raises(api.InputError, match=words):
            api.register(kind)


def test_a_text_connector_gets_its_key_reports_tools_and_is_closed(project, monkeypatch):
    closed = []

    class Session:
        def __init__(self, call, key):
            self.call, self.key = call, key

        async def reply(self, text):
            if "Boom" in text:
                raise OSError("unplugged")
            self.call.report_tool("find", {"who": self.call.context["who"]})
            self.call.hang_up()
            return f"Hello, my key is {self.key}"

        async def close(self):
            closed.append(self.key)

    @api.register
    class Mine(api.TextConnector):
        SHOWS_TOOL_CALLS = True
        type: Literal["mine"]
        login: str

        async def connect(self, call):
            return Session(call, call.fill(self.login))

    monkeypatch.setenv("LOGIN", "open-sesame-42")
    agent = MINE | {"login": "{{env.LOGIN}}"}
    finds = {"name": "finds", "type": "tool_called", "tool": "find", "arguments": {"who": "Ann"}}
    call = only_call(project, agent, agent_context={"who": "Ann"}, metrics=[finds])
    assert (call.outcome, call.conversation.ended_by) == ("pass", "agent")
    assert "sesame" not in call.conversation.transcript
    broken = only_call(project, agent, caller=script("Boom"))
    assert broken.outcome == "error" and "unplugged" in broken.reason
    assert closed == ["open-sesame-42"] * 2


def test_an_audio_connector_hears_the_caller_and_is_recorded(project, monkeypatch, patient_timing):
    monkeypatch.setattr(
        "voicelab_gui.runner.execution.single_call.create_speech_detector", LevelDetector
    )
    sizes = set()

    class Session:
        def __init__(self):
            self.replies, self.has_heard = asyncio.Queue(), False

        async def send(self, sound):
            sizes.add(len(sound))
            is_loud = any(sound)
            if self.has_heard and not is_loud:
                self.replies.put_nowait((tone(0.4)[::2] * 32767).astype("<i2").tobytes())
                self.replies.put_nowait(None)
            self.has_heard = is_loud

        async def receive(self):
            return await self.replies.get()

        async def close(self): ...

    @api.register
    class Mine(api.AudioConnector):
        SAMPLE_RATE = 8000
        type: Literal["mine"]

        async def connect(self, call):
            return Session()

    register_metric(lambda call: api.Score("pass", "No word was wrong."))
    soundfile.write(project.folder / "hi.wav", tone(0.4), RATE)
    call = only_call(
        project,
        MINE | {"end_of_turn_s": 0.2},
        {"mode": "voice", "models": {"stt": None}},
        caller=script({"text": "Hi", "audio": "hi.wav"}),
        metrics=[{"name": "quick", "type": "latency", "max_ms": 5000}, MINE],
    )
    assert call.scores["quick"].status == "pass" and sizes == {320}
    assert (call.outcome, call.scores["mine"].status) == ("error", "error")
    assert abs(soundfile.read(call.conversation.tracks["agent"])[0]).max() > 0.1


def test_a_projects_env_file_cannot_name_a_plug_in(project):
    marker = project.folder / "ran"
    code = project.write("plug.py", f"open({str(marker)!r}, 'w').close()")
    project.write(".env", f"VOICELAB_PLUGINS={code.as_posix()}\n")
    load_env_files([project.folder])
    assert list_kind_names("metric") and not marker.exists()
    suite = project.suite(None, scenario(metrics=[contains("hello")]))
    assert voicelab("validate", suite, cwd=project.folder, VOICELAB_PLUGINS="plug.py").stdout
    assert marker.exists()


def test_a_plug_in_files_metric_works_in_worker_processes(project, monkeypatch):
    code = """
        import os
        from typing import Literal
        from voicelab_gui import api

        @api.register
        class Mine(api.Metric):
            type: Literal["mine"]

            def check(self, call):
                return api.Score("pass", "Here.", os.getpid())
        """
    monkeypatch.setenv("VOICELAB_PLUGINS", str(project.write("plug.py", code)))
    calls = project.run(project.suite(None, scenario(metrics=[MINE])), repeats=4, workers=2)[
        "calls"
    ]
    assert [call["outcome"] for call in calls] == ["pass"] * 4
    assert len({call["metrics"]["mine"]["value"] for call in calls}) == 2
