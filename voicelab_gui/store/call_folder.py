"""One call's folder: its events, its tracks and its scores."""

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

_DAMAGED = "scores.json is damaged."


@cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


def _parse(line: bytes) -> Event | None:
    """None for a kind of event that only a newer Voice Lab knows."""
    try:
        return _events().validate_json(line)
    except ValidationError as error:
        if error.errors()[0]["type"] == "union_tag_invalid":
            return None
        raise


@dataclass(frozen=True)
class CallFolder:
    path: Path

    def attempt(self, number: int) -> "CallFolder":
        """Counted from 1. The later ones are inside the first, so that no open file is moved."""
        return self if number == 1 else CallFolder(self.path / f"attempt-{number}")

    def attempts(self) -> list["CallFolder"]:
        return [self, *takewhile(lambda each: each.path.is_dir(), map(self.attempt, count(2)))]

    def track_path(self, speaker: Speaker) -> Path:
        return self.path / f"{speaker}.wav"

    @property
    def line_track(self) -> Path:
        """The caller as the agent heard them, where the line had a condition."""
        return self.path / "line.wav"

    def tracks(self) -> dict[Speaker, Path]:
        return {who: self.track_path(who) for who in SPEAKERS if self.track_path(who).exists()}

    def mixed_track(self) -> Path | None:
        """Everybody in one file, where they were not recorded apart."""
        return path if (path := self.path / "mixed.wav").exists() else None

    def playable_tracks(self) -> list[Path]:
        """The files that together are the whole call."""
        tracks, mixed = list(self.tracks().values()), self.mixed_track()
        return [mixed] if mixed and len(tracks) < len(SPEAKERS) else tracks

    def alternate_recording(self) -> tuple[str, Path] | None:
        return (
            ("The caller as the agent heard them", self.line_track)
            if self.line_track.exists()
            else None
        )

    def describe_missing_files(self, record: CallRecord) -> list[str]:
        """What a finished call would have, and this one lacks."""
        # A recording that could not be read has only the verdict that says so.
        if not self.path.exists() or [each.name for each in self.path.iterdir()] == ["scores.json"]:
            return []
        names = [
            "scores.json",
            *(
                self.track_path(who).name
                for who in SPEAKERS
                if record.start_event.mode == "voice" and record.turns and not self.mixed_track()
            ),
        ]
        lacking = [f"{name} is missing." for name in names if not (self.path / name).exists()]
        return ["events.jsonl is missing, cut off or damaged."] * (not record.end_event) + lacking

    @contextmanager
    def open_event_log(self) -> Iterator[Callable[[Event], None]]:
        """Gives a function that appends one event. Each is on disk as soon as it returns."""
        path = self.path / "events.jsonl"
        with translate_write_errors(path):
            self.path.mkdir(parents=True, exist_ok=True)
            # A buffer finishes a line that a full disk cut short before it takes another.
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
        """The events from that byte on, and where to go on from. A half-written line is left."""
        path = self.path / "events.jsonl"
        try:
            with path.open("rb") as file:
                file.seek(offset)
                *lines, _ = file.read().split(b"\n")
            events = [event for line in lines if line.strip() and (event := _parse(line))]
        except FileNotFoundError:
            return [], offset
        except (OSError, ValidationError) as error:
            raise InputError(f"{path} is damaged, or was written by a newer Voice Lab.") from error
        return events, offset + sum(len(line) + 1 for line in lines)

    def load_record(self) -> CallRecord:
        return self.build_record(self.read_events()[0])

    def build_record(self, events: list[Event]) -> CallRecord:
        record = CallRecord(events, self.tracks(), self.mixed_track())
        try:
            _ = record.turns, record.tool_calls
        except KeyError:
            raise InputError(f"{self.path / 'events.jsonl'} has lost some of its lines.") from None
        return record

    def has_human_turn(self) -> bool:
        """Without the cost of parsing. Inside anybody's words the quotes would be escaped."""
        try:
            return b'"by_human":true' in (self.path / "events.jsonl").read_bytes()
        except OSError:
            return False

    def can_retry(self, verdict: Verdict) -> bool:
        """Whether the call was invalid and had no person in it, so that it can be made again."""
        return verdict.outcome == "invalid" and not self.has_human_turn()

    def save_verdict(self, verdict: Verdict) -> None:
        write_atomically(self.path / "scores.json", verdict.model_dump_json(indent=2) + "\n")

    def replace_verdict(self, verdict: Verdict) -> None:
        if (current := self.path / "scores.json").exists():
            names = (self.path / f"scores.{number}.json" for number in count(1))
            write_atomically(
                next(name for name in names if not name.exists()), current.read_bytes()
            )
        self.save_verdict(verdict)

    def load_verdict(self) -> Verdict | None:
        path = self.path / "scores.json"
        try:
            return Verdict.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError):
            return Verdict(outcome="error", reason=f"{self.path / _DAMAGED}")

    def load_complete_record(self) -> CallRecord | None:
        """None unless the call was held to its own end, and can still be read."""
        try:
            record = self.load_record()
        except InputError:
            return None
        return None if record.was_interrupted else record

    def load_final_verdict(self) -> Verdict | None:
        """None while the call has yet to be held or scored."""
        verdict = self.load_verdict()
        is_scored = verdict and not verdict.is_awaited and not verdict.reason.endswith(_DAMAGED)
        return verdict if is_scored and self.load_complete_record() else None
