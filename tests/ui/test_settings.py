"""Tests of the models, API keys and prompts in Settings, and of voice previews."""

import os
import stat

import pytest
from PySide6.QtTest import QTest

from tests.support.model_server import Refusal
from tests.support.project import judge, scenario
from tests.support.window import button, click, container, field, retype, save, saved, until
from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.config.user_settings import UserSettings

KEY = "sk-test-0123456789abcdefghij"


async def click_and_wait(task_button):
    """Click a button that starts a task, wait for the task, and return the message it shows."""
    task_button.click()
    await until(lambda: task_button.text() != "Cancel")
    return task_button.message_label.text()


def test_a_model_is_tested_with_a_key_from_the_keys_page(in_window, project, server):
    suite = project.suite()
    model = server.model("judge", Refusal(401), "Hello there", api_key_env="JUDGE_KEY")

    async def steps(window):
        window.show_mode("settings")
        form, keys = window.settings.models.form, window.settings.keys
        for name, value in model.items():
            QTest.keyClicks(form.container_at(("judge", name)).editor.field, value)
        test = form.container_at(("judge", "model")).editor.button
        assert "JUDGE_KEY is not set" in await click_and_wait(test)

        window.settings.tabs.setCurrentWidget(keys)
        await until(lambda: keys.variable.text() == "JUDGE_KEY")
        QTest.keyClicks(keys.key, KEY)
        click(button(keys, "Save to keyring"))
        await until(lambda: "keyring is missing or locked" in keys.message_label.text())
        click(button(keys, "Save to .env"))
        await until(lambda: keys.list.topLevelItem(0).text(1) == "In .env")
        assert "refused the key" in await click_and_wait(test)
        assert 'The model answered "Hello there"' in await click_and_wait(test)

        window.settings.models.apply_button.click()
        await until(lambda: window.workspace.edits.unsaved)
        await window.build.save_all()

    in_window(steps)
    assert server.keys == {KEY}
    assert UserSettings.load().models == saved(suite)["models"] == {"judge": model}
    assert (project.folder / ".gitignore").read_text() == ".env\n"
    assert os.name == "nt" or stat.S_IMODE((project.folder / ".env").stat().st_mode) == 0o600


def test_editing_a_prompt_gives_the_project_its_own_version(in_window, project):
    suite = project.suite(None, scenario(metrics=[judge()]))

    async def steps(window):
        window.show_mode("settings")
        window.settings.show_prompt("judge")
        page = window.settings.prompts
        page.text.appendPlainText("Be strict about {{ criterium }}.")
        assert 'Did you mean "criterion"' in page.message_label.text()
        await until(lambda: "1 error" in window.build.problems.heading.text())
        window.modes.undo_or_redo(-1)
        assert window.workspace.edits.unsaved == {}
        page.text.appendPlainText("Be strict.")
        await window.build.save_all()

    in_window(steps)
    assert load_suite(suite)[0].prompts["judge"].endswith("Be strict.")


@pytest.mark.embedded
def test_a_preview_speaks_at_the_personas_rate(in_window, project, monkeypatch):
    played = []
    monkeypatch.setattr(
        "voicelab_gui.audio.devices.find_device", lambda name, direction: (0, 16000)
    )
    monkeypatch.setattr("voicelab_gui.audio.devices.play", lambda sound, name: played.append(sound))
    project.file("a.json", "persona", name="Sam")

    async def steps(window):
        preview = container(window, "voice").editor.button
        assert (await click_and_wait(preview)).startswith("Played")
        retype(field(window, "speaking_rate"), "0.5")
        await click_and_wait(preview)
        await save(window)

    in_window(steps)
    assert len(played[1]) > 1.4 * len(played[0]) > 16000
