"""The `voicelab report` command, which writes reports of stored runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from voicelab_gui.cli.options import (
    AudioOption,
    HtmlOption,
    JsonOption,
    JunitOption,
    MarkdownOption,
    StrictOption,
)
from voicelab_gui.cli.printing.console import print_json, safe_text, stdout_console


def report(
    runs: Annotated[
        list[Path],
        Argument(
            metavar="RUN...",
            help="Report on the runs in these folders. "
            "If you name two runs, the second is compared with the first.",
        ),
    ],
    html: HtmlOption = None,
    junit: JunitOption = None,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write a CSV file with one row for each call.")
    ] = None,
    markdown: MarkdownOption = None,
    audio: AudioOption = False,
    strict: StrictOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write reports of stored runs. If you name no output file, print a Markdown summary."""
    from voicelab_gui.reports.markdown import render_markdown
    from voicelab_gui.reports.report import Report
    from voicelab_gui.workflows.results.loader import open_run
    from voicelab_gui.workflows.results.report_files import collect_report_paths, write_reports

    files = collect_report_paths(html=html, junit=junit, csv=csv, markdown=markdown)
    content = Report([open_run(run) for run in runs], strict=strict)
    write_reports(content, files, audio=audio)
    if files and as_json:
        print_json({"written": files})
    elif files:
        stdout_console.print(safe_text("\n".join(f"Wrote {path}" for path in files.values())))
    elif as_json:
        print_json({"written": {}, "markdown": render_markdown(content)})
    else:
        stdout_console.print(safe_text(render_markdown(content)))
