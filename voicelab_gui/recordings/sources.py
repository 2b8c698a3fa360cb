"""From what the user named to a list of recordings, and fetching those that are addresses."""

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
    name: str
    files: tuple[Path | str, ...]
    """One, or one for each speaker. A string is an address."""

    @property
    def origin(self) -> str:
        """Without the query or password of an address, which may be a secret."""
        return ", ".join(map(_public, self.files))


def get_file_name(file: Path | str) -> PurePosixPath:
    name = file.name if isinstance(file, Path) else unquote(urlsplit(file).path)
    return PurePosixPath(PurePosixPath(name).name or "recording")


def _public(file: Path | str) -> str:
    if isinstance(file, Path):
        return str(file)
    parts = urlsplit(file)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def collect_recordings(
    named: Sequence[str], *, is_one_call: bool
) -> tuple[list[Recording], list[Path]]:
    """The recordings, and the files that may be transcripts. Raises InputError."""
    files: dict[Path | str, str] = {}
    for each in named:
        if re.match(r"https?://[^/\[\]]|https?://\[[\da-f:]+\]", each, re.IGNORECASE):
            files[each] = get_file_name(each).name
        elif (path := Path(each)).is_dir():
            inside = _inside(path)
            files |= {file: file.relative_to(path).as_posix() for file in inside}
        elif path.is_file():
            files[path] = path.name
        else:
            raise InputError(f"There is no file {each}. Name a recording, a folder or an address.")
    texts = [f for f in files if isinstance(f, Path) and f.suffix.lower() in TRANSCRIPT_SUFFIXES]
    for text in texts:
        del files[text]
    if is_one_call and files:
        return [Recording(" + ".join(files.values()), tuple(files))], texts
    return _paired(files), texts


def _inside(folder: Path) -> list[Path]:
    return [
        here / name
        for here, names in walk_project(folder)
        for name in names
        if name.lower().endswith((*AUDIO_SUFFIXES, *TRANSCRIPT_SUFFIXES))
        and not name.startswith(".")
        and (here / name).is_file()
    ]


def _paired(files: dict[Path | str, str]) -> list[Recording]:
    """Two whose names differ only as agent and caller do are the two sides of one call."""
    unpaired, found = dict(files), []
    by_stem = {(f.parent, f.stem.casefold()): f for f in files if isinstance(f, Path)}
    for (folder, stem), file in by_stem.items():
        stems = (
            stem[: word.start()] + caller + stem[word.end() :]
            for word in AGENT_NAME_PATTERN.finditer(stem)
            for caller in _CALLER_NAMES
        )
        others = (by_stem.get((folder, each)) for each in stems)
        if file in unpaired and (other := next((o for o in others if o and o in unpaired), None)):
            found.append(Recording(f"{unpaired.pop(file)} + {unpaired.pop(other)}", (file, other)))
    return found + [Recording(name, (file,)) for file, name in unpaired.items()]


async def download(address: str, target: Path, on_progress: Callable[[float], None]) -> None:
    """Raises InputError and WriteError."""
    import aiohttp

    timeout, most = aiohttp.ClientTimeout(sock_connect=30, sock_read=60), MAX_DOWNLOAD_GB * 1e9
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
            session.get(address) as reply,
        ):
            if not reply.ok:
                raise InputError(f"The server gave error {reply.status}. Check the address.")
            with translate_write_errors(target):
                file = target.open("wb")
            with file:
                async for chunk in reply.content.iter_chunked(2**20):
                    if max(file.tell(), reply.content_length or 0) > most:
                        raise InputError(f"It is over {MAX_DOWNLOAD_GB} GB. Download it first.")
                    with translate_write_errors(target):
                        file.write(chunk)
                    on_progress(min(1, file.tell() / (reply.content_length or most)))
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise InputError(
            f"It could not be downloaded ({type(error).__name__}). Check the address."
        ) from None
