"""Reads speaker segments that another tool produced, from an RTTM file or pyannote.ai's JSON."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import read_text_and_encoding
from voicelab_gui.config.parsing.json_file import JsonFile
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import Problem
from voicelab_gui.recordings.analysis import SpeakerSegment
from voicelab_gui.util.text import quote_names

_RTTM_FORMAT_HINT = "Write each line as: SPEAKER file 1 START DURATION <NA> <NA> NAME <NA> <NA>"


def load_segments(
    recording: str,
    path: Path,
    warn: Callable[[str], None] = lambda text: None,
    *,
    is_only_recording: bool,
) -> list[SpeakerSegment]:
    """Return the speaker segments for the recording whose file name stem is `recording`.

    `path` is an RTTM file (the standard text format for who spoke when), which may cover several
    recordings. It can also be a folder of RTTM files that are named after their recordings.

    If `is_only_recording` is true, two more kinds of file are accepted: pyannote.ai's JSON, and an
    RTTM file that covers one recording with a different name. The latter causes a warning.

    Raises InputError if the file is invalid or has no segments for the recording.
    """
    if path.is_dir():
        matches = [
            file
            for file in sorted(path.iterdir())
            if file.stem == recording and file.suffix.lower() == ".rttm"
        ]
        if not matches:
            raise InputError(f"{path} has no {recording}.rttm. Add that file, or leave out --rttm.")
        path = matches[0]
        is_only_recording = True
    text = read_text_and_encoding(path)[0]
    if text.lstrip().startswith("{") and is_only_recording:
        return parse_pyannote_segments(JsonFile(path, text).data, str(path))
    by_recording = _parse_rttm(path, text)
    for name, segments in by_recording.items():
        if recording.casefold() in (name.casefold(), Path(name).stem.casefold()):
            return segments
    names = quote_names(list(by_recording)[:5])
    if len(by_recording) == 1 and is_only_recording:
        warn(f"{path.name} is for a recording called {names}. Check that it is this recording.")
        return next(iter(by_recording.values()))
    raise InputError(
        f'{path} has no lines for "{recording}", only for {names}. '
        "The second field of each line must be the recording's name."
    )


def _parse_rttm(path: Path, text: str) -> dict[str, list[SpeakerSegment]]:
    """Return the segments in an RTTM file, by recording name."""
    by_recording: dict[str, list[SpeakerSegment]] = defaultdict(list)
    for number, line in enumerate(text.splitlines(), 1):
        if not (match := re.match(r'\s*"?speaker"?([\s,;])', line, re.IGNORECASE)):
            line_type = re.split(r"[\s,;]", line.strip())[0].upper()
            if "<NA>" in line and get_close_matches(line_type, ["SPEAKER"], cutoff=0.8):
                message = f'"{line_type}" is not a type of RTTM line.'
                raise FileError([Problem(path, message, _RTTM_FORMAT_HINT, number)])
            continue
        separator = match[1]
        cells = line.split(separator) if separator in ",;" else line.split()
        fields = [cell.strip(' "') for cell in cells]
        if "<NA>" in fields[3:] and (extra := fields.index("<NA>", 3) - 5) > 0:
            # The recording's name contains spaces, so it was split over several fields.
            fields[1 : 2 + extra] = [" ".join(fields[1 : 2 + extra])]
        try:
            start, length = (float(field.replace(",", ".")) for field in fields[3:5])
            speaker = " ".join(fields[7 : max(8, len(fields) - 2)]).removesuffix(" <NA>")
            if not (speaker and start >= 0 and length >= 0 and math.isfinite(start + length)):
                raise ValueError
        except ValueError:
            message = "This line needs a speaker's name, and a start and duration of 0 or more."
            raise FileError([Problem(path, message, _RTTM_FORMAT_HINT, number)]) from None
        if (end := round(start + length, 3)) > round(start, 3):
            segment = SpeakerSegment(speaker=speaker, start=round(start, 3), end=end)
            by_recording[fields[1]].append(segment)
    if not by_recording:
        message = "This is not an RTTM file, because it has no SPEAKER lines."
        raise FileError([Problem(path, message, _RTTM_FORMAT_HINT)])
    return by_recording


def parse_pyannote_segments(data: Any, origin: str) -> list[SpeakerSegment]:
    """Return the speaker segments in a finished pyannote.ai job, or in the job's "output".

    Raises InputError if the data has another structure. The message begins with `origin`.
    """
    try:
        output = data.get("output", data)
        rows = output["diarization"] if "diarization" in output else output["exclusiveDiarization"]
        times = [(round(float(row["start"]), 3), round(float(row["end"]), 3)) for row in rows]
        return [
            SpeakerSegment(speaker=str(row["speaker"]), start=start, end=end)
            for row, (start, end) in zip(rows, times, strict=True)
            if 0 <= start < end < math.inf
        ]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(
            f'{origin} has no "diarization" list with a speaker, start and end in each entry.'
        ) from None
