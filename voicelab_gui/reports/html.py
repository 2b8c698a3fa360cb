"""One HTML file that needs no network and runs no script."""

import base64
import json
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from voicelab_gui import __version__
from voicelab_gui.analysis.replies import replies
from voicelab_gui.audio.convert import as_mp3
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.files import RESOURCES
from voicelab_gui.core.record import Turn
from voicelab_gui.reports.charts import colour_of, shown
from voicelab_gui.reports.report import Part, Report
from voicelab_gui.reports.words import comparison_lines
from voicelab_gui.store.runs import placeless

MOST_TRANSCRIPTS = 1000
MOST_AUDIO_MB = 100


def as_html(report: Report, *, audio: bool = False) -> str:
    jinja = Environment(
        loader=FileSystemLoader(RESOURCES / "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {
        "shown": shown,
        "colour": colour_of,
        "placeless": placeless,
        "data": lambda value, indent=None: json.dumps(value, ensure_ascii=False, indent=indent),
    }
    jinja.tests["turn"] = lambda entry: isinstance(entry, Turn)
    room = MOST_AUDIO_MB * 1_000_000 * audio

    def calls(part: Part) -> Iterator[dict[str, Any]]:
        """Those that did not pass come first, so that a limit leaves out the dullest."""
        nonlocal room
        planned = {call.id: call for call in part.run.info.calls}
        for row in sorted(part.rows, key=lambda row: row.outcome == "pass")[:MOST_TRANSCRIPTS]:
            result, sound, remark = part.run.result(planned[row.id]), b"", ""
            tracks = part.run.call(row.id).playable() if audio else []
            try:
                sound = as_mp3(tracks) if tracks and room > 0 else b""
                remark = f"Its audio is left out: a report holds {MOST_AUDIO_MB} MB." * bool(
                    tracks and not sound
                )
            except InputError as error:
                remark = str(error)
            room -= len(sound)
            yield {
                "row": row,
                "record": result.record,
                "scores": result.verdict.scores,
                "waits": {reply.turn.number: reply.latency_ms for reply in replies(result.record)},
                "sound": base64.b64encode(sound).decode(),
                "remark": remark,
            }

    return jinja.get_template("report.html").render(
        report=report,
        verdict=list(comparison_lines(report.comparison)) if report.comparison else [],
        calls=calls,
        most_transcripts=MOST_TRANSCRIPTS,
        version=__version__,
    )
