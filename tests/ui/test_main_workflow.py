"""Tests of the main workflow: edit a suite, run it, watch the calls and export it to CI."""

import json
import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from tests.support.project import contains, said, scenario, script, voicelab
from tests.support.window import button, click, container, export, field, retype, shown_text, until
from voicelab_gui.reports.json_summary import build_run_summary
from voicelab_gui.ui.plots.lanes import compute_envelope
from voicelab_gui.ui.theme import apply_theme

# This agent pauses in mid-sentence until the test has seen the first half of its reply.
PAUSING_AGENT = """
    import pathlib, time
    def reply(text, call):
        price = call.tool("look_up", item=text)
        yield f"<b>{text}</b> costs"
        while not pathlib.Path(GO).exists():
            time.sleep(0.02)
        yield f" {price}."
"""


def write_pausing_suite(project, go, **fields):
    """Write a suite whose agent pauses in mid-reply until the file `go` exists."""
    agent = project.python_agent(PAUSING_AGENT.replace("GO", repr(str(go))))
    tool = {
        "name": "look_up",
        "mock": {"cases": [{"when": {"item": "Tea"}, "returns": "$3"}], "returns": "$9"},
    }
    project.file(
        "price.json",
        "scenario",
        **scenario(caller=script("Cake"), tools=[tool], metrics=[contains("$5")]),
    )
    return project.suite(agent, "price.json", **fields)


def comparable_parts(summary):
    """Return the parts of each call that must be the same in the window and in CI."""
    keys = ("id", "outcome", "reason", "tool_calls", "metrics")
    return [(said(call), *(call[key] for key in keys)) for call in summary["calls"]]


def test_edit_run_watch_export_and_run_in_ci(in_window, project, tmp_path):
    go = tmp_path / "go"
    ci = tmp_path / "ci"
    ci.mkdir()
    write_pausing_suite(project, go)
    window_summary = {}

    async def steps(window):
        retype(container(window, "caller", "lines", 0).editor._inner.field, "Tea")
        retype(field(window, "metrics", 0, "text"), "$3")
        click(window.run_bar.run_button)

        view = window.live.call_view
        await until(lambda: "<b>Tea</b> costs" in shown_text(view.transcript))
        await until(lambda: window.run_model.statuses == ["calling"])
        assert view.record.end_event is None
        assert 'Result: "$3"' in shown_text(view.transcript.tool_cards[0])
        assert {label.textFormat() for label in view.findChildren(QLabel) if label.text()} == {
            Qt.TextFormat.PlainText
        }

        go.touch()
        await until(lambda: not window.run_model.is_running)
        assert window.run_model.statuses == ["pass"]
        assert "<b>Tea</b> costs $3." in shown_text(view.transcript)
        reason = 'The agent said the expected phrase "$3" in turn 1.'
        await until(lambda: reason in shown_text(view.verdict_pane))
        window_summary.update(build_run_summary(window.run_model.run))

        await export(window, ci / "exported.json")

    in_window(steps)
    shutil.rmtree(project.folder)
    done = voicelab("run", ci / "exported.json", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert comparable_parts(json.loads(done.stdout)) == comparable_parts(window_summary)


def test_stop_hangs_up_and_every_call_gets_a_status(in_window, project, tmp_path):
    write_pausing_suite(project, tmp_path / "never", repeats=3, concurrency=1)

    async def steps(window):
        click(window.run_bar.run_button)
        await until(lambda: window.live.call_view.transcript.tool_cards)
        await until(lambda: window.run_model.statuses == ["calling", "waiting", "waiting"])
        click(button(window.run_bar, "Stop"))
        await until(lambda: not window.run_model.is_running)
        assert window.run_model.statuses == ["error"] * 3
        assert window.banner.text.text() == "The run was cancelled. Press Resume to finish the run."

    in_window(steps)


def test_closing_the_window_leaves_no_call_running(in_window, project, tmp_path):
    write_pausing_suite(project, tmp_path / "never")

    async def steps(window):
        click(window.run_bar.run_button)
        await until(lambda: window.live.call_view.transcript.tool_cards)

    in_window(steps)
    [stored] = project.folder.glob("runs/*/run.json")
    assert json.loads(stored.read_bytes())["stopped"] == "The run was cancelled."


def test_a_missing_key_is_explained(in_window, project):
    project.suite(
        {
            "name": "a",
            "type": "model",
            "prompt": "Hi.",
            "model": "openai/a",
            "api_key_env": "UNSET_KEY",
        }
    )

    async def steps(window):
        click(window.run_bar.run_button)
        await until(lambda: "UNSET_KEY is not set" in window.banner.text.text())
        await until(lambda: window.run_bar.run_button.text() == "Run")

    in_window(steps)


@pytest.mark.embedded
def test_a_voice_call_is_drawn_live_and_replays_from_the_store(in_window, project):
    project.suite(
        None,
        scenario(caller=script("Good morning."), metrics=[contains("good evening")]),
        mode="voice",
    )
    live = {}

    def height(view, speaker):
        """Return the peak amplitude of a speaker's waveform in the visible range."""
        peaks = dict(view.audio_panel.sources).get(speaker)
        return compute_envelope(peaks, *view.waveform.visible_range, 500).max() if peaks else 0

    async def watch(window):
        click(window.run_bar.run_button)
        view = window.live.call_view
        await until(lambda: height(view, "caller") > 0.2, seconds=500)
        await until(lambda: window.run_model.statuses == ["calling"])
        assert height(view, "agent") < 0.05
        assert view.playback_controls.device_label.text() == "No audio device was found."
        assert "No audio device was found." in view.playback_controls.device_label.toolTip()
        await until(lambda: not window.run_model.is_running)
        assert height(view, "agent") > 0.2
        live["transcript"] = shown_text(view.transcript)

    async def replay(window):
        window.show_mode("live")
        view = window.live.call_view
        await until(lambda: shown_text(view.transcript) == live["transcript"])
        assert (view.verdict_pane.outcome.text(), len(view.waveform.lanes.marks.gaps)) == (
            "Failed",
            1,
        )
        click(button(view.verdict_pane, "Turn 1"))
        start = view.record.turns[1].start
        assert view.playback_controls.position == start
        assert view.transcript.bubbles[1].property("current")
        click(view.playback_controls.play_button)
        await until(lambda: view.playback_controls.position > start + 0.2)
        light = view.waveform.grab().toImage().pixelColor(2, 2).lightness()
        apply_theme("dark")
        await until(
            lambda: view.waveform.grab().toImage().pixelColor(2, 2).lightness() < light / 2,
            seconds=5,
        )

    in_window(watch)
    in_window(replay)
