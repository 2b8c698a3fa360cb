"""Tests that the session log hides API keys."""

import logging

from PySide6.QtWidgets import QApplication

from tests.support.window import button, click, command, dialog, until
from voicelab_gui.ui.shell.help_dialogs import LogDialog
from voicelab_gui.ui.shell.log import SessionLog, capture_logs

AGENT_THAT_PRINTS_KEYS = """
    import os, sys
    def reply(text):
        print("signing in with", os.environ["DESK_LOGIN"], "and", os.environ["DESK_API_KEY"])
        os.write(2, ("from a library: " + os.environ["DESK_LOGIN"] + "\\n").encode())
        return "hello"
"""


def test_what_an_agent_prints_can_be_copied_without_its_keys(in_window, project, monkeypatch):
    keys = "plain-words-in-dotenv", "k3y-from-the-environment"
    project.write(".env", f"DESK_LOGIN={keys[0]}\n")
    monkeypatch.setenv("DESK_API_KEY", keys[1])
    project.suite(project.python_agent(AGENT_THAT_PRINTS_KEYS))

    async def steps(window):
        with capture_logs(window.log):
            click(window.run_bar.run_button)
            await until(
                lambda: "from a library" in window.log_text() and not window.run_model.is_running
            )
        command(window, "Log")
        click(button(view := await dialog(window, LogDialog), "Copy"))
        for text in (QApplication.clipboard().text(), view.text_area.text):
            assert "signing in with [hidden] and [hidden]" in text
            assert "from a library: [hidden]" in text
            assert not any(key in text for key in keys)

    in_window(steps)


def test_keys_that_were_never_in_the_environment_are_hidden_by_their_pattern(qapp, capsys):
    keys = "sk-proj-4bcdefghijklmnopqrstuvwx", "hunter2", "abcDEF123456789", "eyJhbGciOi.J9x.abc"
    with capture_logs(log := SessionLog()):
        try:
            raise ValueError(f"Incorrect key {keys[0]}")
        except ValueError:
            logging.getLogger("library").exception(
                "wss://me:%s@localhost/a?b=1&api_key=%s refused Bearer %s", *keys[1:]
            )
    for text in (log.text(), capsys.readouterr().err):
        assert "@localhost/a?b=1&api_key=[hidden] refused" in text
        assert "ValueError: Incorrect key" in text
        assert not any(key in text for key in keys)
