"""Makes calls to a stand-in agent that runs on the test's event loop."""

import uuid

import soundfile

from tests.support.project import scenario, script
from tests.support.sound import RATE, tone
from tests.support.standins import rooms
from tests.support.standins.bot import KEY
from voicelab_gui.audio.vad import LevelDetector
from voicelab_gui.reports.json_summary import build_run_summary
from voicelab_gui.runner.request import RunOptions, RunRequest, SuiteFile
from voicelab_gui.runner.run import Run

LINE = {"text": "Hello there", "audio": "line.wav"}
TALKS = {"name": "talks", "type": "talk_ratio", "min_percent": 1, "max_percent": 100}
LOOKS_UP = {"name": "tool", "type": "tool_called", "tool": "look_up", "arguments": {"order": 7}}


def set_up(project, monkeypatch):
    """Prepare a project for calling stand-ins: the API key, fake rooms and the caller's audio."""
    # Silero finds no speech in a tone, so use the detector of an install without extras.
    monkeypatch.setattr(
        "voicelab_gui.runner.execution.single_call.create_speech_detector", LevelDetector
    )
    monkeypatch.setenv("TEST_KEY", KEY)
    rooms.install(monkeypatch)
    soundfile.write(project.folder / "line.wav", tone(0.4), RATE)


def build_run(project, agent, mode="voice", **fields):
    """Return a run of one call to `agent`, ready to execute."""
    name = uuid.uuid4().hex
    case = scenario(**{"caller": script(LINE), "metrics": [TALKS], **fields})
    agents = [{"name": "bot", "end_of_turn_s": 0.5, "max_pause_s": 0, **agent}]
    parts = {"mode": mode, "models": {"stt": None}, "agents": agents, "scenarios": [case]}
    suite = project.file(f"{name}.json", "suite", name="Tests", **parts)
    return Run(RunRequest(SuiteFile(suite), project.folder, RunOptions(out=project.folder / name)))


async def execute_call(run, stand_in=None):
    """Execute a run of one call, and return the call's summary with its events added."""

    def tell_stand_in(update):
        event = getattr(update, "event", None)
        if stand_in and event and event.kind == "turn_started" and event.speaker == "agent":
            stand_in.was_heard.set()

    folder = await run.execute(tell_stand_in)
    return build_run_summary(folder)["calls"][0] | {
        "events": next(folder.load_results()).record.events
    }
