"""Tests of the welcome page, of opening and closing projects, and of the saved window state."""

import shutil

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from tests.support.project import scenario
from tests.support.window import (
    answer,
    button,
    click,
    command,
    dialog,
    pick_file,
    retype,
    shown_text,
    until,
)
from voicelab_gui.cli.main import execute
from voicelab_gui.config.user_settings import get_user_config_dir
from voicelab_gui.ui.build.connect_dialog import ConnectAgentDialog
from voicelab_gui.ui.build.draft_dialog import DraftDialog
from voicelab_gui.ui.shell import layout
from voicelab_gui.ui.shell.main_window import MainWindow
from voicelab_gui.ui.shell.projects import NewProjectDialog
from voicelab_gui.ui.shell.welcome_window import WelcomeWindow
from voicelab_gui.ui.theme import DARK, LIGHT, current_colours, follow_system_theme
from voicelab_gui.ui.widgets.basic import column, frame
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.window_state import RecentProject, load_window_state, save_recent_project


async def wait_for_window(kind):
    """Wait for a top-level window of class `kind` to be shown and ready, and return it."""

    def find():
        windows = QApplication.topLevelWidgets()
        return next((w for w in windows if isinstance(w, kind) and w.isVisible()), None)

    window = await until(find, 20)
    if kind is MainWindow:
        await window.open_task
    return window


def recent_names(welcome):
    """Return the names of the recent projects on the welcome page."""
    return [welcome.recent.item(n).text().splitlines()[0] for n in range(welcome.recent.count())]


def click_recent(welcome, number):
    place = welcome.recent.visualItemRect(welcome.recent.item(number)).center()
    QTest.mouseClick(welcome.recent.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_the_sample_opens_ready_to_run_and_is_then_a_recent_project(in_app):
    async def steps():
        welcome = await wait_for_window(WelcomeWindow)
        assert "will be listed here" in shown_text(welcome)
        click(button(welcome, "Try the sample"))
        window = await wait_for_window(MainWindow)
        await until(lambda: "Press Run" in window.banner.text.text())
        assert window.run_bar.suite_picker.currentText() == "Pharmacy refills"
        command(window, "Close project")
        welcome = await wait_for_window(WelcomeWindow)
        assert recent_names(welcome) == ["Sample"]
        click_recent(welcome, 0)
        assert (await wait_for_window(MainWindow)).project.name == "Sample"

    in_app(steps)


def test_a_new_project_refuses_a_folder_with_files_and_opens_the_draft_dialog(in_app, tmp_path):
    (tmp_path / "made/Taken").mkdir(parents=True)
    (tmp_path / "made/Taken/notes.txt").touch()

    async def steps():
        click(button(welcome := await wait_for_window(WelcomeWindow), "Paste a prompt"))
        form = await dialog(welcome, NewProjectDialog)
        for name, refusal in (("Taken", "is not empty"), ("a/b", "Enter a project name")):
            retype(form.name, name)
            click(form.ok_button)
            assert refusal in form.error_label.text()
        form.name.setText("Farmácia")
        click(form.ok_button)
        window = await wait_for_window(MainWindow)
        (await dialog(window, DraftDialog)).reject()
        assert window.project == (tmp_path / "made/Farmácia").resolve()

    in_app(steps)


def test_an_agent_is_connected_from_the_welcome_page_and_its_form_gets_the_focus(in_app):
    async def steps():
        click(button(welcome := await wait_for_window(WelcomeWindow), "Connect an agent"))
        form = await dialog(welcome, NewProjectDialog)
        retype(form.name, "Hill Cycles")
        click(form.ok_button)
        window = await wait_for_window(MainWindow)
        connect_dialog = await dialog(window, ConnectAgentDialog)
        await until(connect_dialog.isActiveWindow, 20)
        connect_dialog.list.keyboardSearch("Twilio")
        click(connect_dialog.ok_button)
        path = await until(lambda: window.build.document.path, 20)
        agent = window.workspace.parsed_data(path)
        assert (agent["name"], agent["type"]) == ("Hill Cycles", "twilio")
        assert button(window, "Test connection")
        assert window.focusWidget().accessibleName() == "Name"
        window.workspace.discard_edits()

    in_app(steps)


def test_a_missing_project_is_removed_from_the_list_or_located(in_app, project, tmp_path):
    project.suite()
    for folder in (project.folder, tmp_path / "deleted"):
        save_recent_project(RecentProject(folder=folder))
    moved = shutil.move(project.folder, tmp_path / "moved").resolve()

    async def steps():
        welcome = await wait_for_window(WelcomeWindow)
        assert recent_names(welcome) == ["deleted (not found)", "project (not found)"]
        click_recent(welcome, 0)
        await answer(welcome, "Remove from list")
        await until(lambda: recent_names(welcome) == ["project (not found)"])
        click_recent(welcome, 0)
        await answer(welcome, "Locate folder…")
        await pick_file(welcome, moved)
        await wait_for_window(MainWindow)

    in_app(steps)
    assert [recent.folder for recent in load_window_state().recent] == [moved]
    assert not project.folder.exists()


def test_cancelling_the_question_about_edits_keeps_the_project_open(in_app, project):
    project.file("a.json", "scenario", **scenario("a"))

    async def steps():
        window = await wait_for_window(MainWindow)
        command(window, "Duplicate file")
        await until(lambda: window.workspace.edits.unsaved)
        command(window, "Close project")
        await answer(window, "Cancel")
        await until(lambda: window.next_window is None)
        assert window.isVisible()
        command(window, "Close project")
        await answer(window, "Save")
        await wait_for_window(WelcomeWindow)

    in_app(steps, project.folder)
    assert len(list(project.folder.rglob("*.json"))) == 2


def test_the_window_reopens_with_its_size_mode_and_file(in_app, project):
    project.file("a.json", "scenario", **scenario("a"))
    second = project.file("b.json", "scenario", **scenario("b"))

    async def arrange():
        window = await wait_for_window(MainWindow)
        window.showNormal()
        window.resize(window.width(), 555)
        window.build.open_file(second)
        command(window, "Settings")

    async def come_back():
        window = await wait_for_window(MainWindow)
        await until(lambda: window.modes.current_name == "settings", 5)
        assert (window.build.document.path, window.height()) == (second, 555)

    in_app(arrange, project.folder)
    in_app(come_back, project.folder)


def test_panes_keep_the_widths_they_were_dragged_to_until_the_layout_is_reset(qtbot):
    def show():
        panes = PersistentSplitter(
            "Test", Qt.Orientation.Horizontal, (QWidget(), 200), (QWidget(), 400), stretch_index=1
        )
        qtbot.addWidget(view := frame(column(panes)))
        view.resize(601, 300)
        view.show()
        return view, panes

    view, panes = show()
    QTest.mousePress(panes.handle(1), Qt.MouseButton.LeftButton, pos=QPoint(0, 50))
    QTest.mouseMove(panes.handle(1), QPoint(40, 50))
    QTest.mouseRelease(panes.handle(1), Qt.MouseButton.LeftButton, pos=QPoint(0, 50))
    view.close()
    view, panes = show()
    assert 235 < panes.sizes()[0] <= 240
    layout.reset_layout(view)
    assert panes.sizes()[0] == 200
    assert load_window_state().panes == {}


def test_a_corrupt_window_state_file_does_not_prevent_start_up(in_app):
    (get_user_config_dir() / "window.json").write_text('{"recent": [{"fol')

    async def steps():
        assert button(await wait_for_window(WelcomeWindow), "Try the sample").isEnabled()

    in_app(steps)


def test_the_theme_follows_the_system_until_one_is_chosen(in_app, qapp):
    async def steps():
        welcome = await wait_for_window(WelcomeWindow)
        system_theme_changed = qapp.styleHints().colorSchemeChanged
        follow_system_theme()
        command(welcome, "System")
        system_theme_changed.emit(Qt.ColorScheme.Dark)
        assert current_colours() is DARK
        command(welcome, "Light")
        system_theme_changed.emit(Qt.ColorScheme.Dark)
        assert (current_colours(), load_window_state().theme) == (LIGHT, "light")

    in_app(steps)


def test_the_current_folder_is_opened_by_default_only_if_it_is_a_project(
    project, tmp_path, monkeypatch
):
    project.suite()
    opened = []
    monkeypatch.setattr("voicelab_gui.ui.shell.app.run_app", opened.append)
    monkeypatch.setattr("voicelab_gui.workflows.doctor.display.find_display_error", lambda: None)
    for place, arguments in ((project.folder, []), (tmp_path, []), (tmp_path, ["."])):
        monkeypatch.chdir(place)
        assert execute(arguments) == 0
    assert opened == [project.folder, None, tmp_path.resolve()]
