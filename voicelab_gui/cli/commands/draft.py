"""`voicelab draft`."""

import asyncio
import shlex
from pathlib import Path

from voicelab_gui.cli.printing.console import (
    print_json,
    reserve_stdout,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.config.editing.edit_buffer import EditBuffer
from voicelab_gui.config.editing.project_change import ProjectChange
from voicelab_gui.config.loading.loader import ConfigLoader
from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.config.parsing.data_file import read_text_and_encoding
from voicelab_gui.config.user_settings import UserSettings
from voicelab_gui.providers.keys import load_env_files
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.util.text import format_count, shorten_path
from voicelab_gui.workflows.drafting.by_model import draft_outline_by_model
from voicelab_gui.workflows.drafting.by_rules import draft_outline_by_rules
from voicelab_gui.workflows.drafting.writer import DraftInput, write_draft


def draft_project(
    prompt: Path,
    tools: Path | None,
    out: Path,
    name: str | None,
    model: str | None,
    *,
    as_json: bool,
) -> None:
    out, settings, loader = out.resolve(), UserSettings.load(), ConfigLoader()
    definitions = read_text_and_encoding(tools)[0] if tools else ""
    subject = DraftInput.from_text(name or out.name, read_text_and_encoding(prompt)[0], definitions)
    if model:
        author = loader.validate_inline(LanguageModel, {"model": model}, prompt)
        load_env_files([out, Path.cwd()])
        reserve_stdout()
        stderr_console.print(safe_text(f"Asking {model}", "dim"))
        pool = ModelPool(prompts=loader.load_prompts(out))
        outline = asyncio.run(draft_outline_by_model(pool, author, subject.prompt, subject.tools))
    else:
        outline = draft_outline_by_rules(subject.prompt, subject.tools)
    edits = EditBuffer()
    change = ProjectChange(out, {}, edits)
    suite = write_draft(change, subject, outline, settings)
    files = edits.apply_change("drafting", change.texts)
    edits.save()
    if as_json:
        print_json({"suite": suite, "files": files, "notes": outline.notes})
        return
    stdout_console.print(
        safe_text(f"Drafted {format_count(len(outline.cases), 'scenario')} in {shorten_path(out)}")
    )
    command = f"voicelab run {shlex.quote(shorten_path(suite))}"
    for line in (*outline.notes, f"Read them, then: {command}"):
        stdout_console.print(safe_text(line))
