"""What can be done to the project's files: make, copy, rename, delete, import and save."""

from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.config.editing.project_change import ProjectChange
from voicelab_gui.config.parsing.header import new_document
from voicelab_gui.core.errors import InputError
from voicelab_gui.ui.build.connect_dialog import ConnectAgentDialog
from voicelab_gui.ui.build.draft_dialog import ask_for_draft
from voicelab_gui.ui.build.variants_dialog import VariantsDialog, find_suite_with_prompt
from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.file_picker import pick_files
from voicelab_gui.ui.widgets.tool_paste import ask_for_tools
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import relative_path
from voicelab_gui.util.text import format_count

_MOST_NAMED = 8
_IMPORTABLE = "Test files (*.json *.jsonl *.yaml *.yml);;All files (*)"


class FileCommands(QObject):
    open_requested = Signal(Path)
    run_imported = Signal(Path)
    suite_requested = Signal(Path)

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self._parent = parent
        self._workspace = workspace
        self._banner = workspace.banner

    @property
    def _name_for_agent(self) -> str:
        return "My agent" if self._workspace.files_of_kind("agent") else self._workspace.folder.name

    async def create(self, kind: str) -> None:
        if name := await dialogs.ask_text(self._parent, f"New {kind}", "Name"):
            self._make(kind, name, self._beginning(kind))

    async def connect_agent(self) -> None:
        is_first = not self._workspace.files_of_kind("agent")
        dialog = ConnectAgentDialog(self._parent.window(), self._name_for_agent)
        if await dialogs.run_dialog(dialog):
            self._make("agent", dialog.name.text().strip(), {"type": dialog.selected_type})
            if is_first:
                self._banner.show_message(
                    "Press Test connection. Then Call it yourself, and save that call as a test."
                )

    async def paste_tools(self) -> None:
        change = self._workspace.begin_change()
        tools = await ask_for_tools(self._parent, self._banner)
        if paths := [change.create(new_document("tool", **fields)) for fields in tools]:
            self._finish("pasting tools", change, paths[0])

    async def copy_from_library(self, kind: str) -> None:
        workspace = self._workspace
        if paths := await pick_files(self._parent, workspace, kind, exclude=workspace.files):
            change = workspace.begin_change()
            self._enrol(change, kind, paths)
            workspace.apply_edit("copying from the library", change.texts, merge_with_last=True)
            self.open_requested.emit(paths[0])

    async def draft_suite(self) -> None:
        from voicelab_gui.workflows.drafting.writer import write_draft

        if drafted := await ask_for_draft(self._parent, self._workspace, self._name_for_agent):
            subject, outline = drafted
            change = self._workspace.begin_change()
            suite = write_draft(change, subject, outline, self._workspace.settings)
            self._finish("drafting", change, suite)
            scenarios = format_count(len(outline.cases), "scenario")
            done = f"Drafted {scenarios}. Read them, then save or run."
            self._banner.show_message(f"{done}\n{' '.join(outline.notes)}")

    async def compare_variants(self) -> None:
        workspace = self._workspace
        await workspace.validate()
        path, suite = find_suite_with_prompt(workspace)
        dialog = VariantsDialog(self._parent.window(), suite)
        if await dialogs.run_dialog(dialog):
            change, data = workspace.begin_change(), workspace.parsed_data(path)
            matrix = (data.get("matrix") or {}) | dialog.matrix
            taken = {file.name for file in workspace.files_of_kind("suite")}
            names = (f"{suite.name}, comparison {number}" for number in count(1))
            name = next(each for each in names if each not in taken)
            copy = change.create(
                {key: value for key, value in data.items() if key not in ("$schema", "description")}
                | {"name": name}
                | {"repeats": int(dialog.repeats.text()), "matrix": matrix}
            )
            change.rebase_paths(copy, path.parent)
            self._finish("making a comparison", change, copy)
            self.suite_requested.emit(copy)
            self._banner.show_message(
                "Press Run. Results will then rank them, and say how sure that is."
            )

    async def duplicate(self, path: Path) -> None:
        change, file = self._workspace.begin_change(), self._workspace.files[path]
        copy = change.duplicate(path)
        for user in change.find_referring_files(path) if file.kind == "scenario" else ():
            change.add_reference(copy, user, "scenarios")
        self._finish(f"duplicating {file.name}", change, copy)

    async def rename(self, path: Path) -> None:
        old = self._workspace.files[path].name
        name = await dialogs.ask_text(self._parent, "Rename", "Name", old)
        if name and path in self._workspace.files:
            change = self._workspace.begin_change()
            target = change.rename(path, name)
            self._finish(f"renaming {old}", change, target)
            if others := len(change.texts.keys() - {path, target}):
                self._banner.show_message(
                    f"Renamed here, and in {format_count(others, 'other file')}."
                )

    async def delete(self, path: Path) -> None:
        workspace = self._workspace
        name, survey = workspace.files[path].name, workspace.begin_change()
        uses = [
            *self._listed("It will be taken out of:", survey.find_referring_files(path)),
            *self._listed(
                "These will still mention it by name:",
                list(survey.find_references_by_name(path, name)),
            ),
        ]
        lines = [f'Delete "{name}"?', "", *(uses or ["Nothing uses it.", ""])]
        question = "\n".join([*lines, "The file goes when you save."])
        if await dialogs.confirm(self._parent, question, "Delete") and path in workspace.files:
            change = workspace.begin_change()
            change.delete(path)
            workspace.apply_edit(f"deleting {name}", change.texts)

    async def choose_and_import(self, *, folder: bool = False) -> None:
        start = self._workspace.folder
        source = await (
            dialogs.ask_folder(self._parent, "Import a folder", start)
            if folder
            else dialogs.ask_file(self._parent, "Import a file", start, _IMPORTABLE)
        )
        if source:
            await self.import_paths([source])

    async def import_paths(self, sources: list[Path]) -> None:
        """One that is refused does not stop the others."""
        from voicelab_gui.workflows.import_files import import_files

        workspace, done, notes, refusals = self._workspace, [], [], []
        # An import is written at once, so names that are only in unsaved edits must be on disk.
        is_new = (workspace.edits.saved_text(path) is None for path in workspace.edits.unsaved)
        if any(is_new) and not await self.save_all():
            return
        for source in sources:
            self._banner.show_progress(f"Importing {source.name}", None)
            known = set(workspace.files)
            try:
                imported = await write_in_thread(
                    partial(import_files, source, workspace.folder, rename_on_conflict=True)
                )
            except InputError as error:
                refusals.append(str(error))
                continue
            await workspace.rescan()
            workspace.edits.track_new_files(
                "importing", [path for path in imported.files if path not in known]
            )
            made = [
                format_count(len(each), noun)
                for each, noun in ((imported.files, "file"), (imported.runs, "run"))
                if each
            ]
            done.append(f"Imported {' and '.join(made)} from {source.name}.")
            if imported.suites and workspace.settings.models:
                done.append("Settings › Models can put your own models in its suites.")
            notes += [problem.message_with_fix for problem in imported.problems]
            if imported.files:
                self.open_requested.emit((imported.suites or imported.files)[0])
            else:
                self.run_imported.emit(imported.runs[0])
        lines = [*refusals, *([" ".join(done)] if done else []), *dict.fromkeys(notes)]
        if refusals:
            self._banner.show_error("\n".join(lines))
        else:
            self._banner.show_message("\n".join(lines))

    async def save_all(self) -> bool:
        """False if the user chose to stop."""
        workspace = self._workspace
        for path in [
            each for each in workspace.edits.unsaved if workspace.edits.has_changed_on_disk(each)
        ]:
            question = f"{self._short(path)} has changed on disk since you began to edit it."
            keep_edits = await dialogs.ask_choice(
                self._parent, question, {True: "Keep my edits", False: "Use the one on disk"}
            )
            if keep_edits is None:
                return False
            workspace.resolve_conflict(path, keep_edits=keep_edits)
        workspace.save()
        await workspace.rescan()
        return True

    def _make(self, kind: str, name: str, fields: dict[str, Any]) -> None:
        change = self._workspace.begin_change()
        path = change.create(new_document(kind, name, **fields))
        self._enrol(change, kind, [path])
        self._finish(f"making {name}", change, path)

    def _listed(self, heading: str, paths: list[Path]) -> list[str]:
        files = self._workspace.files
        lines = [f"•  {files[path].name} ({self._short(path)})" for path in paths[:_MOST_NAMED]]
        more = [f"… and {extra:,} more"] if (extra := len(paths) - len(lines)) else []
        return [heading, *lines, *more, ""] if paths else []

    def _beginning(self, kind: str) -> dict[str, Any]:
        workspace = self._workspace
        if kind == "suite":
            agents = [
                f"../{self._short(file.path)}" for file in workspace.files_of_kind("agent")[:1]
            ]
            models = {"models": workspace.settings.models} if workspace.settings.models else {}
            return {"agents": agents, "scenarios": [], **models}
        beginnings: dict[str, dict[str, Any]] = {
            "scenario": {"caller": {"type": "simulated"}},
            "agent": {"type": "model", **workspace.settings.agent_model},
            "metric": {"type": "contains"},
        }
        return beginnings.get(kind, {})

    def _enrol(self, change: ProjectChange, kind: str, paths: list[Path]) -> None:
        """A new scenario or agent is of no use until a suite has it."""
        suite = self._workspace.selected_suite
        if (
            suite
            and kind in ("scenario", "agent")
            and isinstance(self._workspace.parsed_data(suite), dict)
        ):
            for path in paths:
                change.add_reference(path, suite, f"{kind}s")
            self._banner.show_message(f'Added to the suite "{self._workspace.files[suite].name}".')

    def _finish(self, label: str, change: ProjectChange, path: Path) -> None:
        self._workspace.apply_edit(label, change.texts)
        self.open_requested.emit(path)

    def _short(self, path: Path) -> str:
        return relative_path(path, self._workspace.folder)
