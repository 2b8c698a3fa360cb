"""The commands and their options. Each imports what it needs, so that the others start quickly."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Exit, Option

from voicelab_gui import __version__
from voicelab_gui.cli.commands import agreement, analyze, intents, run, show
from voicelab_gui.cli.printing.console import (
    JsonOption,
    new_table,
    print_json,
    print_problems,
    print_table,
    problems_to_json,
    reserve_stdout,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.core.errors import ExitStatus, InputError
from voicelab_gui.core.problems import has_errors
from voicelab_gui.util.text import format_count, shorten_path

COMPLETION_ENV_VAR = "_VOICELAB_COMPLETE"
"""Set by the shell when it asks what could come next."""

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        stdout_console.print(f"Voice Lab {__version__}")
        raise Exit


@app.callback()
def voicelab(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    # The Memoriant tool's flag, so that its users' commands work unchanged.
    verbose: Annotated[bool, Option("--verbose", "-v", hidden=True)] = False,
) -> None:
    """Test voice agents. With no command, `voicelab FOLDER` opens the window on a project.

    Exit status: 0 passed, 1 a test failed, 2 bad input, 3 not judged, 4 not written.
    """


@app.command("open")
def open_project(
    folder: Annotated[
        Path | None, Argument(help="The project. With none, this folder if it is one.")
    ] = None,
) -> None:
    """Open the window on a project, or on the welcome page."""
    from concurrent.futures import ThreadPoolExecutor

    from voicelab_gui.config.loading.project_scanner import looks_like_project
    from voicelab_gui.workflows.doctor.display import find_display_error

    if folder:
        _require_folder(folder)
    elif looks_like_project(Path.cwd()):
        folder = Path()
    probe = ThreadPoolExecutor().submit(find_display_error)
    try:
        from voicelab_gui.ui.shell.app import run_app
    finally:  # If Qt cannot even be imported, the probe says why.
        if problem := probe.result():
            raise InputError(f"{problem} voicelab --help lists the commands that need none.")

    run_app(folder and folder.resolve())


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where to put the project.")] = Path(
        "voicelab-demo"
    ),
    no_window: Annotated[bool, Option("--no-window", help="Run in the terminal.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Copy the sample project, and hold a spoken call on the embedded models."""
    from voicelab_gui.workflows.demo import prepare_demo
    from voicelab_gui.workflows.doctor.display import find_display_error

    request = prepare_demo(out)
    stderr_console.print(safe_text(f"The sample project is in {shorten_path(request.project)}"))
    if not (no_window or as_json):
        if not (problem := find_display_error()):
            from voicelab_gui.ui.shell.app import run_app

            run_app(request.project, request)
            return
        stderr_console.print(safe_text(f"{problem} The call will run here instead."))
    from voicelab_gui.cli.run_suite import run_in_terminal

    raise Exit(run_in_terminal(request, as_json=as_json))


@app.command()
def validate(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files or project folders.")],
    probe: Annotated[
        bool, Option("--probe", help="Also run each scenario against an agent that does nothing.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check files or a project. Runs nothing, unless with --probe."""
    from voicelab_gui.workflows.validation.files import validate_files

    files, problems = validate_files(paths)
    if probe and not has_errors(problems):
        import asyncio

        from voicelab_gui.workflows.validation import idle_agent_probe

        reserve_stdout()
        problems += asyncio.run(idle_agent_probe.probe_with_idle_agent(paths))
    if as_json:
        print_json({"files": files, "problems": problems_to_json(problems)})
    else:
        print_problems(problems, stdout_console)
        errors = sum(problem.severity == "error" for problem in problems)
        found = (
            f"{format_count(errors, 'error')}, {format_count(len(problems) - errors, 'warning')}"
        )
        stdout_console.print(f"Checked {format_count(files, 'file')}: {found}.")
    raise Exit(ExitStatus.BAD_INPUT if has_errors(problems) else ExitStatus.PASSED)


@app.command("import")
def import_(
    path: Annotated[Path, Argument(help="Another tool's file, or a folder of them.")],
    out: Annotated[Path, Option(metavar="DIR", help="The project to write.")],
    beside: Annotated[
        bool, Option("--beside", help="Where a name is taken in that project, use another.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Turn another tool's files into a project, or its results into a run."""
    from voicelab_gui.workflows.import_files import import_files

    imported = import_files(path, out, rename_on_conflict=beside)
    if as_json:
        print_json({**asdict(imported), "problems": problems_to_json(imported.problems)})
    else:
        print_problems(imported.problems)
        made = ((imported.files, "file"), (imported.runs, "run"))
        what = " and ".join(format_count(len(paths), noun) for paths, noun in made if paths)
        stdout_console.print(safe_text(f"Wrote {what} to {out}"))
        for stored in imported.runs:
            stdout_console.print(safe_text(f"  voicelab show {stored}"))
        for suite in imported.suites:
            stdout_console.print(safe_text(f"  voicelab run {suite}"))
    raise Exit(ExitStatus.BAD_INPUT if has_errors(imported.problems) else ExitStatus.PASSED)


@app.command()
def export(
    suite: Annotated[Path, Argument(help="The suite's file.")],
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    ci: Annotated[
        Literal["github", "gitlab"] | None,
        Option(case_sensitive=False, help="Also write a job that runs it."),
    ] = None,
    install_from: Annotated[
        str | None, Option(metavar="SPEC", help="Where that job gets Voice Lab, for pip.")
    ] = None,
    form: Annotated[
        Literal["suite", "voice-lab"],
        Option("--format", case_sensitive=False, help="What to write."),
    ] = "suite",
    replace: Annotated[
        bool, Option("--replace", help="Replace voice-lab files that differ.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write one self-contained suite for CI, or voice-lab's files."""
    from voicelab_gui.workflows.export.suite import export_suite
    from voicelab_gui.workflows.export.voice_lab import export_voice_lab

    if form == "suite":
        exported = export_suite(suite, out, ci=ci, install_from=install_from)
        more = (
            f" and {shorten_path(exported.job)}."
            if exported.job
            else f". In CI: voicelab run {out}"
        )
    elif ci or install_from:
        raise InputError("A CI job runs Voice Lab's own export. Leave out --format voice-lab.")
    else:
        exported, more = export_voice_lab(suite, out, replace=replace), "."
    if as_json:
        print_json({**asdict(exported), "warnings": problems_to_json(exported.warnings)})
    else:
        print_problems(exported.warnings)
        stdout_console.print(safe_text("\n".join([f"Wrote {out}{more}", *exported.notes])))


@app.command()
def draft(
    prompt: Annotated[Path, Argument(help="A text file with the agent's prompt.")],
    out: Annotated[Path, Option(metavar="DIR", help="The project to write to.")],
    tools: Annotated[Path | None, Option(metavar="FILE", help="Its tool definitions.")] = None,
    name: Annotated[str | None, Option(help="For the agent and the suite.")] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="Have this model write the cases, not rules.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Draft a suite from an agent's prompt and tools."""
    from voicelab_gui.cli.commands.draft import draft_project

    draft_project(prompt, tools, out, name, model, as_json=as_json)


app.add_typer(run.app)
app.add_typer(show.app)
app.add_typer(agreement.app)
app.add_typer(analyze.app)
app.add_typer(intents.app, name="intents")


@app.command("list")
def list_(
    folder: Annotated[Path, Argument(help="The project.")] = Path(), as_json: JsonOption = False
) -> None:
    """List a project's suites, intent test sets and runs."""
    from voicelab_gui.cli.printing.project_listing import print_project_listing

    _require_folder(folder)
    print_project_listing(folder, as_json=as_json)


@app.command()
def doctor(
    timing: Annotated[
        bool, Option("--timing", help="Also measure the timing error here. Takes half a minute.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check libraries, devices, models and keys."""
    from voicelab_gui.workflows.doctor.checks import check_environment, check_timing_accuracy

    checks = list(check_environment(Path.cwd()))
    if timing:
        stderr_console.print("Calling a reference agent on this machine…")
        checks += check_timing_accuracy()
    if as_json:
        print_json({"checks": [asdict(check) for check in checks]})
    else:
        table = new_table("Status", "Check", "Detail")
        for check in checks:
            style = "dim" if check.status == "note" else check.status
            table.add_row(
                safe_text(check.status, style), safe_text(check.name), safe_text(check.detail)
            )
        print_table(table)
    broken = any(check.status == "error" for check in checks)
    raise Exit(ExitStatus.FAILED if broken else ExitStatus.PASSED)


@app.command()
def schemas(
    folder: Annotated[Path, Argument(help="The project.")] = Path(), as_json: JsonOption = False
) -> None:
    """Write the schemas into a project, for a code editor to complete its files."""
    from voicelab_gui.config.schemas.project_copies import SCHEMA_FOLDER, write_schemas

    _require_folder(folder)
    if not (files := write_schemas(folder)):
        raise InputError(f"{folder / SCHEMA_FOLDER} is a link, so nothing was written. Remove it.")
    if as_json:
        print_json({"files": files})
    else:
        stdout_console.print(
            safe_text(f"Wrote {format_count(len(files), 'schema')} to {folder / SCHEMA_FOLDER}")
        )
        stdout_console.print(
            f'In suites/, begin a file with "$schema": "../{SCHEMA_FOLDER}/suite.schema.json"'
        )


@app.command()
def completion(
    shell: Annotated[
        Literal["bash", "zsh", "fish", "powershell"],
        Argument(case_sensitive=False, help="The shell that will read it."),
    ],
) -> None:
    """Print a script that completes commands and options."""
    from typer.completion import get_completion_script

    script = get_completion_script(
        prog_name="voicelab", complete_var=COMPLETION_ENV_VAR, shell=shell
    )
    print(script, file=stdout_console.file)


def _require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder of a project.")
