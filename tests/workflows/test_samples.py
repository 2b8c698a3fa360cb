import json

import pytest
import soundfile

from tests.support.project import voicelab
from tests.support.sound import bursts
from voicelab_gui.providers.local.catalogue import MODEL_SOURCES
from voicelab_gui.runner.planning.expand import models_used
from voicelab_gui.runner.run import Run
from voicelab_gui.workflows.demo import prepare_demo


def prepare_demo_for_any_machine(folder):
    """Copy the sample project and return its suite, with a latency limit that any machine meets.

    The sample's latency is nearly all embedded speech models, which a busy machine slows down.
    """
    suite = prepare_demo(folder).config_file
    metric = folder / "metrics" / "replies-in-time.json"
    metric.write_text(
        json.dumps(json.loads(metric.read_text("utf-8")) | {"max_ms": 60_000}), "utf-8"
    )
    return suite


def test_the_demo_downloads_under_one_and_a_half_gigabytes(tmp_path):
    models = [model.model for model in models_used(Run(prepare_demo(tmp_path)).plans)]
    assert models == ["local/smollm2-360m", "local/whisper-base", "local/piper"]
    assert sum(MODEL_SOURCES[name].download_mb for name in models[:2]) + 2 * 64 < 1500


def test_the_demo_keeps_edits(tmp_path):
    prepare_demo(tmp_path).config_file.write_text("mine")
    assert prepare_demo(tmp_path).config_file.read_text() == "mine"


@pytest.mark.embedded
def test_with_no_display_the_demo_runs_a_voice_call_and_says_where_it_is(tmp_path):
    prepare_demo_for_any_machine(tmp_path / "voicelab-demo")
    done = voicelab("demo", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "no display" in done.stderr
    [run] = (tmp_path / "voicelab-demo" / "runs").iterdir()
    [call] = json.loads(voicelab("show", run, "--json", cwd=tmp_path).stdout)["calls"]
    tracks = {who: run / path for who, path in call["tracks"].items()}
    assert all(str(track.relative_to(tmp_path)) in done.stdout for track in tracks.values())
    assert len({soundfile.info(track).frames for track in tracks.values()}) == 1

    # The turns, and so the latencies, are where the sound is on each speaker's own track.
    for speaker, track in tracks.items():
        turns = [
            (turn["start"], turn["end"]) for turn in call["turns"] if turn["speaker"] == speaker
        ]
        assert len(turns) >= 2
        sound = bursts(track, gap=0.01)
        assert all(
            any(start - 0.1 < at < end + 0.1 for start, end in turns)
            for burst in sound
            for at in burst
        )
        assert all(min(abs(start - at) for at, _ in sound) < 0.1 for start, _ in turns)
    assert any("$12" in turn["heard"] for turn in call["turns"])


def assert_only_the_flaw_fails(calls):
    for call in calls:
        failed = {
            name: score["reason"]
            for name, score in call["metrics"].items()
            if score["status"] != "pass"
        }
        if (call["agent"], call["scenario"]) == ("Flawed desk", "Refill in a hurry"):
            assert (call["outcome"], list(failed)) == ("fail", ["Quotes the insured price"]), call
            assert "$48" in call["reason"]
        else:
            assert call["outcome"] == "pass", call


@pytest.mark.embedded
def test_the_suite_tells_the_good_agent_from_the_flawed_one_ten_times_in_ten(project):
    calls = project.run(prepare_demo(project.folder).config_file, mode="text", repeats=10)["calls"]
    assert len(calls) == 40
    assert_only_the_flaw_fails(calls)


@pytest.mark.embedded
def test_the_flaw_is_also_caught_in_a_voice_call(project):
    calls = project.run(prepare_demo_for_any_machine(project.folder), agents=("Flawed desk",))[
        "calls"
    ]
    assert len(calls) == 2
    assert_only_the_flaw_fails(calls)
