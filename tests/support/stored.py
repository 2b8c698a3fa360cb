"""Builds stored runs, either by running an agent or by writing a call's events and audio."""

from datetime import UTC, datetime

import numpy as np
import soundfile

from tests.support.project import contains, scenario, script
from tests.support.sound import RATE, quiet, tone
from voicelab_gui.core import events as ev
from voicelab_gui.core.outcomes import Score, decide_verdict
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall, RunInfo

EVA_RUN = "data/eva/output/2026-03-01_22-22-03.547446"
MARKUP = "<img src='http://127.0.0.1:9/x'><script>document.title='ran'</script><b>bold</b>"
DESK = """
    def reply(text):
        return "No idea." if text in WRONG else f"You said {text}"
"""
# These turns have gaps of 2.5 s and 0.5 s, and then the agent talks over the caller for 0.6 s.
TURNS = [("caller", 1, 3), ("agent", 5.5, 8), ("caller", 8.5, 11), ("agent", 10.4, 13)]


def desk_run(project, *wrong, lines=("apples", "pears", "=1+1", MARKUP), **fields):
    """Make one text call for each line, and return the run. Lines named in `wrong` fail."""
    cases = [
        scenario(line, caller=script(line), metrics=[], tags=["fruit" if line.isalpha() else "odd"])
        for line in lines
    ]
    agent = project.python_agent(DESK.replace("WRONG", repr(wrong)), name=f"desk{len(wrong)}")
    suite = project.suite(agent | {"name": "desk"}, *cases, metrics=[contains("said")], **fields)
    project.run(suite)
    return project.last_run


def spoken_run(project, *, second=False):
    """Write and return a run of one failed voice call, with tones in place of speech.

    If `second` is true, the call also has a track of the caller's audio after line conditions.
    """
    call = PlannedCall(id="call-1", scenario="spoken", agent="bot", repeat=1)
    suite = {"name": "Spoken", "scenarios": [{"name": "spoken"}]}
    info = RunInfo(
        name="Spoken", mode="voice", started=datetime.now(UTC), seed=0, versions={},
        suite=suite, calls=[call],
    )  # fmt: skip
    run = RunFolder.create(project.folder / "runs/spoken", info)
    folder = run.call_folder(call.id)
    tracks = {speaker: quiet(14) for speaker in ev.SPEAKERS}
    with folder.open_event_log() as write:
        write(ev.CallStarted(at=0, mode="voice"))
        for number, (speaker, start, end) in enumerate(TURNS):
            audio = tone(end - start, 500 if speaker == "caller" else 3000)
            tracks[speaker][round(start * RATE) :][: len(audio)] = audio
            write(ev.TurnStarted(at=start, turn=number, speaker=speaker))
            write(ev.TextArrived(at=start, turn=number, text=f"<i>meant</i> {number}"))
            write(ev.TurnEnded(at=end, turn=number, start=start, end=end, spans=[(start, end)]))
            write(ev.TurnHeard(at=end, turn=number, text=f"heard {number}"))
        write(ev.ToolInvoked(at=4, number=0, name="look_up", arguments={}))
        write(ev.CallEnded(at=14, reason="hung_up", by="caller", message="The caller hung up."))
    for speaker, samples in tracks.items():
        soundfile.write(folder.track_path(speaker), samples, RATE)
    if second:
        soundfile.write(folder.line_track, tracks["caller"] * np.float32(0.5), RATE)
    score = Score(status="fail", reason="Rude.", evidence=(2,))
    folder.save_verdict(decide_verdict(folder.load_record(), {"polite": score}))
    run.finish(None)
    return run
