"""Who spoke when, as somebody else worked it out: an RTTM file, or pyannote.ai's JSON."""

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

_SHAPE = "Write each as: SPEAKER file 1 START DURATION <NA> <NA> NAME <NA> <NA>"


def load_segments(
    recording: str,
    path: Path,
    warn: Callable[[str], None] = lambda text: None,
    *,
    is_only_recording: bool,
) -> list[SpeakerSegment]:
    """`path` may be a folder, or a file with several recordings in it. Raises InputError."""
    if path.is_dir():
        named = (each for each in sorted(path.iterdir()) if each.stem == recording)
        if not (found := next((each for each in named if each.suffix.lower() == ".rttm"), None)):
            raise InputError(f"{path} has no {recording}.rttm. Add it, or leave out --rttm.")
        path, is_only_recording = found, True
    text = read_text_and_encoding(path)[0]
    if text.lstrip().startswith("{") and is_only_recording:
        return parse_pyannote_segments(JsonFile(path, text).data, str(path))
    by_recording = _read_rttm(path, text)
    for name, segments in by_recording.items():
        if recording.casefold() in (name.casefold(), Path(name).stem.casefold()):
            return segments
    names = quote_names(list(by_recording)[:5])
    if len(by_recording) == 1 and is_only_recording:
        warn(f"{path.name} says that it is for {names}. Check that this is the same recording.")
        return next(iter(by_recording.values()))
    raise InputError(f'{path} has no lines for "{recording}", only for {names}. Check field 2.')


def _read_rttm(path: Path, text: str) -> dict[str, list[SpeakerSegment]]:
    found: dict[str, list[SpeakerSegment]] = defaultdict(list)
    for number, line in enumerate(text.splitlines(), 1):
        if not (begins := re.match(r'\s*"?speaker"?([\s,;])', line, re.IGNORECASE)):
            word = re.split(r"[\s,;]", line.strip())[0].upper()
            if "<NA>" in line and get_close_matches(word, ["SPEAKER"], cutoff=0.8):
                raise FileError([Problem(path, f'"{word}" is not a kind of line.', _SHAPE, number)])
            continue
        cells = line.split(begins[1]) if begins[1] in ",;" else line.split()
        fields = [cell.strip(' "') for cell in cells]
        if "<NA>" in fields[3:] and (extra := fields.index("<NA>", 3) - 5) > 0:
            fields[1 : 2 + extra] = [" ".join(fields[1 : 2 + extra])]  # A name with spaces.
        try:
            start, length = (float(each.replace(",", ".")) for each in fields[3:5])
            speaker = " ".join(fields[7 : max(8, len(fields) - 2)]).removesuffix(" <NA>")
            if not (speaker and start >= 0 and length >= 0 and math.isfinite(start + length)):
                raise ValueError
        except ValueError:
            message = "This line lacks a speaker, or a start and duration of 0 s or more."
            raise FileError([Problem(path, message, _SHAPE, number)]) from None
        if (end := round(start + length, 3)) > round(start, 3):
            found[fields[1]].append(SpeakerSegment(speaker=speaker, start=round(start, 3), end=end))
    if not found:
        raise FileError([Problem(path, "This has no SPEAKER lines, so it is not RTTM.", _SHAPE)])
    return found


def parse_pyannote_segments(data: Any, origin: str) -> list[SpeakerSegment]:
    """A job, or its output. Raises InputError."""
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
