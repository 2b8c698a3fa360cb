"""Writes a report as a single HTML file that needs no network and runs no script."""

import base64
import json
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from voicelab_gui import __version__
from voicelab_gui.analysis.latency import explain_latency_caveat, find_replies
from voicelab_gui.audio.convert import mix_to_mp3
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.record import Turn
from voicelab_gui.reports.charts import format_chart_value, get_series_colour
from voicelab_gui.reports.comparison_text import format_comparison_lines
from voicelab_gui.reports.report import Report, ReportSection
from voicelab_gui.store.run_info import strip_directories
from voicelab_gui.util.files import RESOURCES_DIR
from voicelab_gui.util.text import format_timestamp

MAX_TRANSCRIPTS = 1000
MAX_AUDIO_MB = 100


def render_html(report: Report, *, audio: bool = False) -> str:
    """Return the report as an HTML page. With `audio`, each call's recording is embedded in it."""
    jinja = Environment(
        loader=FileSystemLoader(RESOURCES_DIR / "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {
        "format_value": format_chart_value,
        "format_timestamp": format_timestamp,
        "series_colour": get_series_colour,
        "strip_directories": strip_directories,
        "format_json": lambda value, indent=None: json.dumps(
            value, ensure_ascii=False, indent=indent
        ),
    }
    jinja.tests["turn"] = lambda entry: isinstance(entry, Turn)
    audio_bytes_left = MAX_AUDIO_MB * 1_000_000

    def iter_calls(section: ReportSection) -> Iterator[dict[str, Any]]:
        """Yield a run's calls that did not pass, and then its calls that passed.

        If the HTML report reaches a size limit, it leaves out the last calls, so this order keeps
        the calls that matter most.
        """
        nonlocal audio_bytes_left
        planned = {call.id: call for call in section.run.info.calls}
        for row in sorted(section.rows, key=lambda row: row.outcome == "pass")[:MAX_TRANSCRIPTS]:
            result = section.run.load_result(planned[row.id])
            tracks = section.run.call_folder(row.id).playable_tracks() if audio else []
            mp3 = b""
            audio_note = ""
            if tracks and audio_bytes_left > 0:
                try:
                    mp3 = mix_to_mp3(tracks)
                except InputError as error:
                    audio_note = str(error)
            elif tracks:
                audio_note = (
                    "This call's audio is left out, because a report can hold only "
                    f"{MAX_AUDIO_MB} MB of audio."
                )
            audio_bytes_left -= len(mp3)
            yield {
                "row": row,
                "record": result.record,
                "scores": result.verdict.scores,
                "replies": {reply.turn.number: reply for reply in find_replies(result.record)},
                "latency_caveat": explain_latency_caveat(result.record),
                "mp3_base64": base64.b64encode(mp3).decode(),
                "audio_note": audio_note,
            }

    return jinja.get_template("report.html").render(
        report=report,
        verdict=list(format_comparison_lines(report.comparison)) if report.comparison else [],
        iter_calls=iter_calls,
        max_transcripts=MAX_TRANSCRIPTS,
        version=__version__,
    )
