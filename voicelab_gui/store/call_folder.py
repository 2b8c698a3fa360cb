"""Reads and writes the folder of one call: its events, tracks and scores."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import count, takewhile
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import SPEAKERS, Event, Speaker
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.util.files import translate_write_errors, write_atomically


class DamagedVerdict(Verdict, frozen=True):
    """An error verdict that stands in for a call whose stored files cannot be read.

    It is created when the call is loaded, and is never stored.
    """


@cache
def _get_event_adapter() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


def _parse_event(line: bytes) -> Event | None:
    """Parse one line of an event log. Returns None for an event kind from a newer Voice Lab."""
    try:
        return _get_event_adapter().validate_json(line)
    except ValidationError as error:
        if error.errors()[0]["type"] == "union_tag_invalid":
            return None
        raise


@dataclass(frozen=True)
class CallFolder:
    """The folder that holds the event log, audio tracks and scores of one attempt at a call."""

    path: Path

    def attempt(self, number: int) -> "CallFolder":
        """Return the folder of an attempt, counting from 1.

        The first attempt uses the call's own folder, and later attempts use subfolders such as
        attempt-2/. A retry therefore never has to move the first attempt's files, which may still
        be open.
        """
        return self if number == 1 else CallFolder(self.path / f"attempt-{number}")

    def attempts(self) -> list["CallFolder"]:
        """Return the folders of all the attempts at this call, in order."""
        return [self, *takewhile(lambda folder: folder.path.is_dir(), map(self.attempt, count(2)))]

    def track_path(self, speaker: Speaker) -> Path:
        return self.path / f"{speaker}.wav"

    @property
    def line_track(self) -> Path:
        """The path of the caller's audio as the agent heard it, with noise or packet loss added."""
        return self.path / "line.wav"

    def tracks(self) -> dict[Speaker, Path]:
        """Return the path of each speaker's track, for the tracks that exist."""
        return {
            speaker: self.track_path(speaker)
            for speaker in SPEAKERS
            if self.track_path(speaker).exists()
        }

    def mixed_track(self) -> Path | None:
        """Return the recording of both caller and agent, if they have no separate tracks."""
        return path if (path := self.path / "mixed.wav").exists() else None

    def playable_tracks(self) -> list[Path]:
        """Return the audio files that must be played together to hear the whole call."""
        tracks, mixed = list(self.tracks().values()), self.mixed_track()
        return [mixed] if mixed and len(tracks) < len(SPEAKERS) else tracks

    def alternate_recording(self) -> tuple[str, Path] | None:
        """Return a display name and the path of the caller's audio as the agent heard it.

        Returns None unless noise or packet loss was added to that audio.
        """
        if not self.line_track.exists():
            return None
        return "The caller as the agent heard them", self.line_track

    def describe_missing_files(self, record: CallRecord) -> list[str]:
        """Return a message for each file that a finished call should have but this call lacks."""
        # A recording that could not be read has only scores.json, which already says why.
        if not self.path.exists() or [file.name for file in self.path.iterdir()] == ["scores.json"]:
            return []
        names = ["scores.json"]
        if record.start_event.mode == "voice" and record.turns and not self.mixed_track():
            names += [self.track_path(speaker).name for speaker in SPEAKERS]
        messages = [] if record.end_event else ["events.jsonl is missing, cut off or damaged."]
        messages += [f"{name} is missing." for name in names if not (self.path / name).exists()]
        return messages

    @contextmanager
    def open_event_log(self) -> Iterator[Callable[[Event], None]]:
        """Open the event log, and yield a function that appends an event and flushes it to disk."""
        path = self.path / "events.jsonl"
        with translate_write_errors(path):
            self.path.mkdir(parents=True, exist_ok=True)
            # If a full disk cuts a line short, a buffered file finishes it before the next line.
            file = path.open("ab")

        def append(event: Event) -> None:
            with translate_write_errors(path):
                file.write(event.model_dump_json().encode() + b"\n")
                file.flush()

        try:
            yield append
        finally:
            with translate_write_errors(path):
                file.close()

    def replace_events(self, events: Iterable[Event]) -> None:
        lines = "".join(f"{event.model_dump_json()}\n" for event in events)
        write_atomically(self.path / "events.jsonl", lines)

    def read_events(self, offset: int = 0) -> tuple[list[Event], int]:
        """Return the events from byte `offset` onwards, and the offset for the next read.

        A partly written last line is left for the next read. Raises InputError if the log is
        damaged.
        """
        path = self.path / "events.jsonl"
        try:
            with path.open("rb") as file:
                file.seek(offset)
                *lines, _ = file.read().split(b"\n")
            events = [event for line in lines if line.strip() and (event := _parse_event(line))]
        except FileNotFoundError:
            return [], offset
        except (OSError, ValidationError) as error:
            raise InputError(f"{path} is damaged, or was written by a newer Voice Lab.") from error
        return events, offset + sum(len(line) + 1 for line in lines)

    def load_record(self) -> CallRecord:
        return self.build_record(self.read_events()[0])

    def build_record(self, events: list[Event]) -> CallRecord:
        """Return a `CallRecord` that combines the given events with this folder's audio files.

        Raises InputError if an event refers to a turn or tool call that is not in the log.
        """
        record = CallRecord(events, self.tracks(), self.mixed_track())
        try:
            _ = record.turns, record.tool_calls
        except KeyError:
            raise InputError(
                f"{self.path / 'events.jsonl'} is damaged: some of its lines are missing."
            ) from None
        return record

    def has_human_turn(self) -> bool:
        """Return whether a person, rather than a simulated or scripted caller, spoke in this call.

        For speed, this searches the event log's bytes for `"by_human":true` instead of parsing the
        log. The same text in a transcript would not match, because JSON escapes its quotation
        marks.
        """
        try:
            return b'"by_human":true' in (self.path / "events.jsonl").read_bytes()
        except OSError:
            return False

    def can_retry(self, verdict: Verdict) -> bool:
        """Return whether this call may be retried, which requires the outcome "invalid".

        "Invalid" means that the simulated caller did not follow its instructions. A call in which a
        person spoke as the caller is never retried.
        """
        return verdict.outcome == "invalid" and not self.has_human_turn()

    def save_verdict(self, verdict: Verdict) -> None:
        write_atomically(self.path / "scores.json", verdict.model_dump_json(indent=2) + "\n")

    def replace_verdict(self, verdict: Verdict) -> None:
        """Save a new verdict, and keep the previous verdict as scores.N.json."""
        if (current := self.path / "scores.json").exists():
            names = (self.path / f"scores.{number}.json" for number in count(1))
            write_atomically(
                next(name for name in names if not name.exists()), current.read_bytes()
            )
        self.save_verdict(verdict)

    def load_verdict(self) -> Verdict | None:
        """Return the stored verdict, or None if there is none.

        If scores.json cannot be read, the result is a `DamagedVerdict`.
        """
        path = self.path / "scores.json"
        try:
            return Verdict.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError):
            return DamagedVerdict(outcome="error", reason=f"{path} is damaged.")

    def load_complete_record(self) -> CallRecord | None:
        """Return the call's record, or None if the call was interrupted or its log is damaged."""
        try:
            record = self.load_record()
        except InputError:
            return None
        return None if record.was_interrupted else record

    def load_final_verdict(self) -> Verdict | None:
        """Return the verdict of a finished call, or None if it must still be run or scored."""
        verdict = self.load_verdict()
        if verdict is None or verdict.is_awaited or isinstance(verdict, DamagedVerdict):
            return None
        return verdict if self.load_complete_record() else None
