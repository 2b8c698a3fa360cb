"""One HTML file that needs no network and runs no script."""

import base64
import json
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from voicelab_gui import __version__
from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.audio.convert import mix_to_mp3
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.record import Turn
from voicelab_gui.reports.charts import format_chart_value, get_series_colour
from voicelab_gui.reports.comparison_text import format_comparison_lines
from voicelab_gui.reports.report import Report, ReportSection
from voicelab_gui.store.run_folder import strip_directories
from voicelab_gui.util.files import RESOURCES_DIR

MAX_TRANSCRIPTS = 1000
MAX_AUDIO_MB = 100


def render_html(report: Report, *, audio: bool = False) -> str:
    jinja = Environment(
        loader=FileSystemLoader(RESOURCES_DIR / "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {
        "shown": format_chart_value,
        "colour": get_series_colour,
        "placeless": strip_directories,
        "data": lambda value, indent=None: json.dumps(value, ensure_ascii=False, indent=indent),
    }
    jinja.tests["turn"] = lambda entry: isinstance(entry, Turn)
    room = MAX_AUDIO_MB * 1_000_000 * audio

    def calls(part: ReportSection) -> Iterator[dict[str, Any]]:
        """Those that did not pass come first, so that a limit leaves out the dullest."""
        nonlocal room
        planned = {call.id: call for call in part.run.info.calls}
        for row in sorted(part.rows, key=lambda row: row.outcome == "pass")[:MAX_TRANSCRIPTS]:
            result, sound, remark = part.run.load_result(planned[row.id]), b"", ""
            tracks = part.run.call_folder(row.id).playable_tracks() if audio else []
            try:
                sound = mix_to_mp3(tracks) if tracks and room > 0 else b""
                remark = f"Its audio is left out: a report holds {MAX_AUDIO_MB} MB." * bool(
                    tracks and not sound
                )
            except InputError as error:
                remark = str(error)
            room -= len(sound)
            yield {
                "row": row,
                "record": result.record,
                "scores": result.verdict.scores,
                "waits": {
                    reply.turn.number: reply.latency_ms for reply in find_replies(result.record)
                },
                "sound": base64.b64encode(sound).decode(),
                "remark": remark,
            }

    return jinja.get_template("report.html").render(
        report=report,
        verdict=list(format_comparison_lines(report.comparison)) if report.comparison else [],
        calls=calls,
        most_transcripts=MAX_TRANSCRIPTS,
        version=__version__,
    )
