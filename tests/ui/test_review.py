"""Tests of labelling calls in Review mode, and of showing a call's attempts in Run mode."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support.judged import judged_run
from tests.support.project import contains, scenario
from tests.support.window import button, click, saved, shown_text, until
from voicelab_gui.core.events import TurnStarted
from voicelab_gui.store.labels import read_labels


async def open_review(window):
    window.activateWindow()
    window.show_mode("review")
    await until(lambda: window.review.list.count() and window.isActiveWindow())
    return window.review


def press_key(key):
    QTest.keyClick(QApplication.focusWidget(), key)


def test_calls_are_labelled_blind_by_keyboard_and_become_the_judges_examples(
    in_window, project, server
):
    judged_run(project, server)

    async def steps(window):
        review = await open_review(window)
        press_key(Qt.Key.Key_N)  # This label is a mistake, and is replaced below.
        press_key(Qt.Key.Key_Left)
        for _ in range(24):
            await asyncio.sleep(0)
            text = shown_text(review)
            assert "Seems fine" not in text
            assert "Passed" not in text
            if "rude" in text:
                press_key(Qt.Key.Key_W)
                QTest.keyClicks(QApplication.focusWidget(), "far from polite")
                press_key(Qt.Key.Key_Return)
            press_key(Qt.Key.Key_F if "rude" in text else Qt.Key.Key_P)
        assert "Nothing left to label" in shown_text(review)
        review.tabs.setCurrentIndex(1)
        await until(lambda: "12 disagreements" in shown_text(review))
        assert all(part in shown_text(review) for part in ("50%", "0.00 (", "too lenient"))

        click(button(review, "Add examples to metric"))
        await until(lambda: window.workspace.edits.unsaved)
        assert await window.build.save_all()
        examples = saved(project.folder / "metrics/polite.json")["examples"]
        assert [(example["rating"], example["why"]) for example in examples] == [
            ("fail", "far from polite")
        ] * 4
        click(review.agreement.try_button)
        message_label = review.agreement.try_button.message_label
        await until(lambda: "Before" in message_label.text())
        message = message_label.text()
        assert "Tested on 20 labelled calls" in message
        assert "agreement is 100% and κ is 1.00" in message

        click(button(review, "Open the call"))
        await until(lambda: "You said rude" in shown_text(window.results))

    in_window(steps)


def test_a_scale_is_labelled_with_its_own_numbers(in_window, project, server):
    run = judged_run(project, server, 1, scale={"threshold": 4})

    async def steps(window):
        review = await open_review(window)
        press_key(Qt.Key.Key_2)
        assert len(review.model.judge_reviews[0].disagreements()) == 1

    in_window(steps)
    assert read_labels(run.call_folder(run.info.calls[0].id))["polite"].rating == 2


def test_human_and_simulated_callers_are_compared(in_window, project):
    project.run(project.suite(repeats=3))
    project.run(project.suite(None, scenario(metrics=[contains("never")])))
    log = project.last_run.call_folder(project.last_run.info.calls[0].id)
    events = log.read_events()[0]
    (log.path / "events.jsonl").unlink()
    with log.open_event_log() as append:
        for event in events:
            append(
                event.model_copy(update={"by_human": event.speaker == "caller"})
                if isinstance(event, TurnStarted)
                else event
            )

    async def steps(window):
        text = shown_text(await open_review(window))
        assert "0 of 1 (0% to 79%)\nwith a human caller" in text
        assert "3 of 3 (44% to 100%)\nwith a simulated or scripted caller" in text

    in_window(steps)


def test_the_live_view_follows_a_retry_and_keeps_the_first_attempt(in_window, project, server):
    agent_like_line = "Thank you for calling, how can I help you today?"
    models = {
        "caller": server.model(
            "caller", agent_like_line, agent_like_line, agent_like_line, "Hello. Bye."
        )
    }
    project.suite(None, scenario(caller={"type": "simulated", "goal": "Greet."}), models=models)

    async def steps(window):
        await window.launcher.run_or_stop()
        view = window.live.call_view
        assert (view.attempt_picker.currentText(), view.verdict_pane.outcome.text()) == (
            "Attempt 2 of 2",
            "Passed",
        )
        assert len(view.transcript.bubbles) == 2
        QTest.keyClick(view.attempt_picker, Qt.Key.Key_Up)
        assert (view.verdict_pane.outcome.text(), view.transcript.bubbles) == ("Invalid", {})

    in_window(steps)
