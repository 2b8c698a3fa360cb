"""Turns the user's files, folders and URLs into a list of recordings, and downloads URLs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from voicelab_gui.audio.media_files import AUDIO_SUFFIXES
from voicelab_gui.config.loading.project_scanner import walk_project
from voicelab_gui.core.errors import InputError
from voicelab_gui.util.files import translate_write_errors

MAX_DOWNLOAD_GB = 4
TRANSCRIPT_SUFFIXES = (".json", ".jsonl")
AGENT_NAME_PATTERN = re.compile(r"(?<![a-z])(?:agent|assistant|bot)(?![a-z])", re.IGNORECASE)
_CALLER_NAMES = ("caller", "user", "customer")


@dataclass(frozen=True)
class Recording:
    """The audio files of one call that is to be analysed."""

    name: str
    files: tuple[Path | str, ...]
    """A single file, or one file for each speaker. A string is a URL."""

    @property
    def origin(self) -> str:
        """The files' paths and URLs, without query strings or passwords, which may be secret."""
        return ", ".join(map(_format_without_secrets, self.files))


def get_file_name(file: Path | str) -> PurePosixPath:
    """Return the file name at the end of a path or URL, or "recording" if there is none."""
    name = file.name if isinstance(file, Path) else unquote(urlsplit(file).path)
    return PurePosixPath(PurePosixPath(name).name or "recording")


def _format_without_secrets(file: Path | str) -> str:
    if isinstance(file, Path):
        return str(file)
    parts = urlsplit(file)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def collect_recordings(
    inputs: Sequence[str], *, is_one_call: bool
) -> tuple[list[Recording], list[Path]]:
    """Return the recordings in some files, folders and URLs, and files that may be transcripts.

    With `is_one_call`, each audio file is one speaker of a single call. Raises InputError if an
    input does not exist.
    """
    names: dict[Path | str, str] = {}
    for source in inputs:
        if re.match(r"https?://[^/\[\]]|https?://\[[\da-f:]+\]", source, re.IGNORECASE):
            names[source] = get_file_name(source).name
        elif (path := Path(source)).is_dir():
            names |= {file: file.relative_to(path).as_posix() for file in _list_input_files(path)}
        elif path.is_file():
            names[path] = path.name
        else:
            raise InputError(f"There is no file {source}. Give a recording, a folder or a URL.")
    transcripts = [
        file
        for file in names
        if isinstance(file, Path) and file.suffix.lower() in TRANSCRIPT_SUFFIXES
    ]
    for transcript in transcripts:
        del names[transcript]
    if is_one_call and names:
        return [Recording(" + ".join(names.values()), tuple(names))], transcripts
    return _group_into_recordings(names), transcripts


def _list_input_files(folder: Path) -> list[Path]:
    return [
        directory / name
        for directory, names in walk_project(folder)
        for name in names
        if name.lower().endswith((*AUDIO_SUFFIXES, *TRANSCRIPT_SUFFIXES))
        and not name.startswith(".")
        and (directory / name).is_file()
    ]


def _group_into_recordings(names: dict[Path | str, str]) -> list[Recording]:
    """Return one recording per file, but join pairs such as 7-agent.wav and 7-caller.wav."""
    unpaired = dict(names)
    pairs = []
    by_stem = {
        (file.parent, file.stem.casefold()): file for file in names if isinstance(file, Path)
    }
    for (folder, stem), agent_file in by_stem.items():
        caller_stems = (
            stem[: match.start()] + caller_name + stem[match.end() :]
            for match in AGENT_NAME_PATTERN.finditer(stem)
            for caller_name in _CALLER_NAMES
        )
        candidates = (by_stem.get((folder, caller_stem)) for caller_stem in caller_stems)
        caller_file = next((file for file in candidates if file and file in unpaired), None)
        if caller_file and agent_file in unpaired:
            name = f"{unpaired.pop(agent_file)} + {unpaired.pop(caller_file)}"
            pairs.append(Recording(name, (agent_file, caller_file)))
    return pairs + [Recording(name, (file,)) for file, name in unpaired.items()]


async def download(url: str, target: Path, on_progress: Callable[[float], None]) -> None:
    """Download a recording to the file `target`.

    Raises InputError if the download fails or is too large, and WriteError if it cannot be saved.
    """
    import aiohttp

    timeout = aiohttp.ClientTimeout(sock_connect=30, sock_read=60)
    max_bytes = MAX_DOWNLOAD_GB * 1e9
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
            session.get(url) as reply,
        ):
            if not reply.ok:
                raise InputError(
                    "The recording could not be downloaded. "
                    f"The server returned HTTP status {reply.status}. Check the URL."
                )
            with translate_write_errors(target):
                file = target.open("wb")
            with file:
                async for chunk in reply.content.iter_chunked(2**20):
                    if max(file.tell(), reply.content_length or 0) > max_bytes:
                        raise InputError(
                            f"The recording is over the download limit of {MAX_DOWNLOAD_GB} GB. "
                            "Download it yourself, and analyse the local file."
                        )
                    with translate_write_errors(target):
                        file.write(chunk)
                    on_progress(min(1, file.tell() / (reply.content_length or max_bytes)))
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise InputError(
            f"The recording could not be downloaded ({type(error).__name__}). Check the URL."
        ) from None
