"""Commands that create, copy, rename, delete, import and save the project's files."""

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

_MAX_FILES_LISTED = 8
_IMPORT_FILE_FILTER = "Test files (*.json *.jsonl *.yaml *.yml);;All files (*)"


class FileCommands(QObject):
    """The commands that change the project's files, each with the dialogs that it needs."""

    open_requested = Signal(Path)
    run_imported = Signal(Path)
    suite_requested = Signal(Path)

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self._parent = parent
        self._workspace = workspace
        self._banner = workspace.banner

    @property
    def _default_agent_name(self) -> str:
        return "My agent" if self._workspace.files_of_kind("agent") else self._workspace.folder.name

    async def create(self, kind: str) -> None:
        """Ask for a name, then create and open a project file of a `kind` such as "scenario"."""
        if name := await dialogs.ask_text(self._parent, f"New {kind}", "Name"):
            self._create_file(kind, name, self._make_initial_fields(kind))

    async def connect_agent(self) -> None:
        """Ask for an agent's name and protocol, such as HTTP, then create and open its file."""
        is_first = not self._workspace.files_of_kind("agent")
        dialog = ConnectAgentDialog(self._parent.window(), self._default_agent_name)
        if await dialogs.run_dialog(dialog):
            self._create_file("agent", dialog.name.text().strip(), {"type": dialog.selected_type})
            if is_first:
                self._banner.show_message(
                    "Fill in the connection details and press “Test connection”. Then press "
                    "“Call it yourself” to talk to the agent. You can save that call as a test."
                )

    async def paste_tools(self) -> None:
        """Ask the user to paste tool definitions, and create a file for each tool."""
        change = self._workspace.begin_change()
        tools = await ask_for_tools(self._parent, self._banner)
        if paths := [change.create(new_document("tool", **fields)) for fields in tools]:
            self._apply_and_open("pasting tools", change, paths[0])

    async def copy_from_library(self, kind: str) -> None:
        """Let the user copy ready-made files of one kind, such as personas, into the project."""
        workspace = self._workspace
        if paths := await pick_files(self._parent, workspace, kind, exclude=workspace.files):
            change = workspace.begin_change()
            self._add_to_selected_suite(change, kind, paths)
            workspace.apply_edit("copying from the library", change.texts, merge_with_last=True)
            self.open_requested.emit(paths[0])

    async def draft_suite(self) -> None:
        """Ask for an agent's prompt and tools, and add a test suite generated from them."""
        from voicelab_gui.workflows.drafting.writer import write_draft

        if drafted := await ask_for_draft(self._parent, self._workspace, self._default_agent_name):
            draft_input, outline = drafted
            change = self._workspace.begin_change()
            suite = write_draft(change, draft_input, outline, self._workspace.settings)
            self._apply_and_open("drafting", change, suite)
            scenarios = format_count(len(outline.cases), "scenario")
            done = f"Drafted {scenarios}. Review them, then save or run the suite."
            self._banner.show_message(f"{done}\n{' '.join(outline.notes)}")

    async def compare_variants(self) -> None:
        """Ask for prompts and language models, then copy a suite to test each combination."""
        workspace = self._workspace
        await workspace.validate()
        path, suite = find_suite_with_prompt(workspace)
        dialog = VariantsDialog(self._parent.window(), suite)
        if await dialogs.run_dialog(dialog):
            change = workspace.begin_change()
            data = workspace.parsed_data(path)
            matrix = (data.get("matrix") or {}) | dialog.matrix
            taken = {file.name for file in workspace.files_of_kind("suite")}
            names = (f"{suite.name}, comparison {number}" for number in count(1))
            name = next(candidate for candidate in names if candidate not in taken)
            copy = change.create(
                {key: value for key, value in data.items() if key not in ("$schema", "description")}
                | {"name": name}
                | {"repeats": int(dialog.repeats.text()), "matrix": matrix}
            )
            change.rebase_paths(copy, path.parent)
            self._apply_and_open("creating a comparison", change, copy)
            self.suite_requested.emit(copy)
            self._banner.show_message(
                "Press Run to start the comparison. The Results view will rank each combination "
                "of prompt and model, and show how certain the ranking is."
            )

    async def duplicate(self, path: Path) -> None:
        """Copy a file. A copied scenario is added to every suite that has the original."""
        change = self._workspace.begin_change()
        file = self._workspace.files[path]
        copy = change.duplicate(path)
        if file.kind == "scenario":
            for suite in change.find_referring_files(path):
                change.add_reference(copy, suite, "scenarios")
        self._apply_and_open(f"duplicating {file.name}", change, copy)

    async def rename(self, path: Path) -> None:
        """Ask for a new name, then rename a file and update the files that refer to it."""
        old = self._workspace.files[path].name
        name = await dialogs.ask_text(self._parent, "Rename", "Name", old)
        if name and path in self._workspace.files:
            change = self._workspace.begin_change()
            target = change.rename(path, name)
            self._apply_and_open(f"renaming {old}", change, target)
            if others := len(change.texts.keys() - {path, target}):
                self._banner.show_message(
                    "Renamed the file and updated the references to it in "
                    f"{format_count(others, 'other file')}."
                )

    async def delete(self, path: Path) -> None:
        """Delete a file after the user confirms. The question lists the files that use it."""
        workspace = self._workspace
        name = workspace.files[path].name
        preview = workspace.begin_change()
        uses = [
            *self._format_file_list(
                "References to it will be removed from these files:",
                preview.find_referring_files(path),
            ),
            *self._format_file_list(
                "These files will still refer to it by name, so you may need to edit them:",
                list(preview.find_references_by_name(path, name)),
            ),
        ]
        lines = [f'Delete "{name}"?', "", *(uses or ["No other file uses it.", ""])]
        question = "\n".join(
            [*lines, "The file is deleted from disk when you next save the project."]
        )
        if await dialogs.confirm(self._parent, question, "Delete") and path in workspace.files:
            change = workspace.begin_change()
            change.delete(path)
            workspace.apply_edit(f"deleting {name}", change.texts)

    async def choose_and_import(self, *, folder: bool = False) -> None:
        """Ask the user to choose a file or a folder, and import it."""
        start = self._workspace.folder
        source = await (
            dialogs.ask_folder(self._parent, "Import a folder", start)
            if folder
            else dialogs.ask_file(self._parent, "Import a file", start, _IMPORT_FILE_FILTER)
        )
        if source:
            await self.import_paths([source])

    async def import_paths(self, sources: list[Path]) -> None:
        """Import files or folders into the project, and report the result in the banner.

        If a source cannot be imported, the remaining sources are still imported.
        """
        from voicelab_gui.workflows.import_files import import_files

        workspace = self._workspace
        done: list[str] = []
        notes: list[str] = []
        errors: list[str] = []
        # An import writes straight to disk, so new files are saved first to avoid name clashes.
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
                errors.append(str(error))
                continue
            await workspace.rescan()
            workspace.edits.track_new_files(
                "importing", [path for path in imported.files if path not in known]
            )
            counts = [
                format_count(len(paths), noun)
                for paths, noun in ((imported.files, "file"), (imported.runs, "run"))
                if paths
            ]
            done.append(f"Imported {' and '.join(counts)} from {source.name}.")
            if imported.suites and workspace.settings.models:
                done.append(
                    "To choose which AI models the imported suites use, go to Settings › Models."
                )
            notes += [problem.message_with_fix for problem in imported.problems]
            if imported.files:
                self.open_requested.emit((imported.suites or imported.files)[0])
            else:
                self.run_imported.emit(imported.runs[0])
        lines = [*errors, *([" ".join(done)] if done else []), *dict.fromkeys(notes)]
        if errors:
            self._banner.show_error("\n".join(lines))
        else:
            self._banner.show_message("\n".join(lines))

    async def save_all(self) -> bool:
        """Save every edited file, and return False if the user cancels.

        If an edited file has also changed on disk, the user is asked which version to keep.
        """
        workspace = self._workspace
        edits = workspace.edits
        conflicts = [path for path in edits.unsaved if edits.has_changed_on_disk(path)]
        for path in conflicts:
            question = f"{self._relative_path(path)} changed on disk while you were editing it."
            keep_edits = await dialogs.ask_choice(
                self._parent, question, {True: "Keep my edits", False: "Reload from disk"}
            )
            if keep_edits is None:
                return False
            workspace.resolve_conflict(path, keep_edits=keep_edits)
        workspace.save()
        await workspace.rescan()
        return True

    def _create_file(self, kind: str, name: str, fields: dict[str, Any]) -> None:
        change = self._workspace.begin_change()
        path = change.create(new_document(kind, name, **fields))
        self._add_to_selected_suite(change, kind, [path])
        self._apply_and_open(f"creating {name}", change, path)

    def _format_file_list(self, heading: str, paths: list[Path]) -> list[str]:
        """Return the lines of a bulleted list of files, or no lines if `paths` is empty."""
        files = self._workspace.files
        lines = [
            f"•  {files[path].name} ({self._relative_path(path)})"
            for path in paths[:_MAX_FILES_LISTED]
        ]
        more = [f"… and {extra:,} more"] if (extra := len(paths) - len(lines)) else []
        return [heading, *lines, *more, ""] if paths else []

    def _make_initial_fields(self, kind: str) -> dict[str, Any]:
        """Return the fields that a new file of the given kind starts with."""
        workspace = self._workspace
        if kind == "suite":
            agents = [
                f"../{self._relative_path(file.path)}"
                for file in workspace.files_of_kind("agent")[:1]
            ]
            models = {"models": workspace.settings.models} if workspace.settings.models else {}
            return {"agents": agents, "scenarios": [], **models}
        fields_by_kind: dict[str, dict[str, Any]] = {
            "scenario": {"caller": {"type": "simulated"}},
            "agent": {"type": "model", **workspace.settings.agent_model},
            "metric": {"type": "contains"},
        }
        return fields_by_kind.get(kind, {})

    def _add_to_selected_suite(self, change: ProjectChange, kind: str, paths: list[Path]) -> None:
        """Add new scenarios or agents to the selected suite, so that its next run uses them."""
        suite = self._workspace.selected_suite
        if (
            suite
            and kind in ("scenario", "agent")
            and isinstance(self._workspace.parsed_data(suite), dict)
        ):
            for path in paths:
                change.add_reference(path, suite, f"{kind}s")
            self._banner.show_message(f'Added to the suite "{self._workspace.files[suite].name}".')

    def _apply_and_open(self, label: str, change: ProjectChange, path: Path) -> None:
        self._workspace.apply_edit(label, change.texts)
        self.open_requested.emit(path)

    def _relative_path(self, path: Path) -> str:
        return relative_path(path, self._workspace.folder)
