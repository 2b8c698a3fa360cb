"""The `voicelab draft` command, which writes a first suite for an agent."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from voicelab_gui.cli.options import JsonOption
from voicelab_gui.cli.printing.console import (
    print_json,
    reserve_stdout,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.util.text import format_count, shorten_path


def draft(
    prompt: Annotated[Path, Argument(help="Read the agent's prompt from this text file.")],
    out: Annotated[
        Path,
        Option(
            metavar="DIR",
            help="Write the generated agent, scenario and suite files into this project folder.",
        ),
    ],
    tools: Annotated[
        Path | None,
        Option(metavar="FILE", help="Read the agent's tool definitions from this file."),
    ] = None,
    name: Annotated[
        str | None,
        Option(help="Give the agent and the suite this name. The default is the folder's name."),
    ] = None,
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Have this language model write the scenarios. "
            "By default, built-in rules write them.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Draft a suite from an agent's prompt and tools."""
    draft_project(prompt, tools, out, name, model, as_json=as_json)


def draft_project(
    prompt: Path,
    tools: Path | None,
    out: Path,
    name: str | None,
    model: str | None,
    *,
    as_json: bool,
) -> None:
    """Write a drafted agent, scenarios and suite into the project `out`, and print a summary."""
    import asyncio
    import shlex

    from voicelab_gui.config.editing.edit_buffer import EditBuffer
    from voicelab_gui.config.editing.project_change import ProjectChange
    from voicelab_gui.config.loading.loader import ConfigLoader
    from voicelab_gui.config.models.providers import LanguageModel
    from voicelab_gui.config.parsing.data_file import read_text_and_encoding
    from voicelab_gui.config.user_settings import UserSettings
    from voicelab_gui.providers.keys import load_env_files
    from voicelab_gui.providers.pool import ModelPool
    from voicelab_gui.workflows.drafting.by_model import draft_outline_by_model
    from voicelab_gui.workflows.drafting.by_rules import draft_outline_by_rules
    from voicelab_gui.workflows.drafting.writer import DraftInput, write_draft

    out = out.resolve()
    settings = UserSettings.load()
    definitions = read_text_and_encoding(tools)[0] if tools else ""
    agent = DraftInput.from_text(name or out.name, read_text_and_encoding(prompt)[0], definitions)
    if model:
        loader = ConfigLoader()
        language_model = loader.validate_inline(LanguageModel, {"model": model}, prompt)
        load_env_files([out, Path.cwd()])
        reserve_stdout()
        stderr_console.print(safe_text(f"Asking {model} to write the scenarios", "dim"))
        pool = ModelPool(prompts=loader.load_prompts(out))
        outline = asyncio.run(
            draft_outline_by_model(pool, language_model, agent.prompt, agent.tools)
        )
    else:
        outline = draft_outline_by_rules(agent.prompt, agent.tools)
    edits = EditBuffer()
    change = ProjectChange(out, {}, edits)
    suite = write_draft(change, agent, outline, settings)
    files = edits.apply_change("drafting", change.texts)
    edits.save()
    if as_json:
        print_json({"suite": suite, "files": files, "notes": outline.notes})
        return
    stdout_console.print(
        safe_text(f"Drafted {format_count(len(outline.cases), 'scenario')} in {shorten_path(out)}")
    )
    command = f"voicelab run {shlex.quote(shorten_path(suite))}"
    for line in (*outline.notes, f"Review the scenarios, and then run them with: {command}"):
        stdout_console.print(safe_text(line))
