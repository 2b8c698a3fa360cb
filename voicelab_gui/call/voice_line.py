"""A line that carries sound: 20 ms frames both ways on one clock, recorded as they go."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path

from voicelab_gui.audio.frames import FRAME_SECONDS, SAMPLE_RATE, Samples
from voicelab_gui.audio.playout import Playout
from voicelab_gui.audio.tracks import TrackWriter
from voicelab_gui.audio.vad import SpeechDetector
from voicelab_gui.call.ear import Ear, Speech
from voicelab_gui.call.line import Line, Utterance
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.mouth import Speak, SpokenUtterance
from voicelab_gui.config.kinds import END_OF_TURN_S
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import Speaker, TurnEnded, TurnHeard, other


@dataclass(frozen=True)
class Voice:
    """What one direction of the line is made of."""

    track: Path
    detector: SpeechDetector
    speak: Speak
    transcribe: Callable[[Samples], Awaitable[str]] | None
    """How the other side hears it. With None, it is handed the speaker's own words."""
    end_of_turn_s: float = END_OF_TURN_S


@dataclass
class _Side:
    voice: Voice
    ear: Ear
    playout: Playout = field(default_factory=Playout)
    utterance: SpokenUtterance | None = None
    transcribing: bool = False
    leaving: bool = False
    listeners: list[asyncio.Queue[Samples]] = field(default_factory=list)


class VoiceLine(Line):
    def __init__(
        self,
        log: CallLog,
        first_speaker: Speaker,
        max_turns: int | None,
        voices: Mapping[Speaker, Voice],
    ) -> None:
        super().__init__(log, first_speaker, max_turns)
        self._sides = {
            who: _Side(voice, Ear(voice.detector, voice.end_of_turn_s))
            for who, voice in voices.items()
        }
        self.detector_name = voices["agent"].detector.name

    @asynccontextmanager
    async def turn(self, speaker: Speaker) -> AsyncIterator[Utterance]:
        side = self._sides[speaker]
        utterance = side.utterance = SpokenUtterance(self, speaker)

        def send(samples: Samples) -> float:
            heard_by = self.play(speaker, samples)
            self.expect_more(speaker, heard_by if self.agent_awaited_since else None)
            return heard_by

        async with asyncio.TaskGroup() as group:
            group.create_task(utterance.voice(side.voice.speak, send))
            yield utterance
            utterance.no_more()
            self.expect_more(speaker, None)
        await utterance.delivered.wait()

    def play(self, speaker: Speaker, samples: Samples) -> float:
        playout = self._sides[speaker].playout
        playout.add(samples, self._sample_now)
        return playout.end / SAMPLE_RATE

    async def all_heard(self, speaker: Speaker) -> None:
        side = self._sides[speaker]
        side.leaving = True
        while side.ear.position < side.playout.end or side.utterance:
            await self.log.clock.sleep(FRAME_SECONDS)

    def clear(self, speaker: Speaker) -> None:
        self._sides[speaker].playout.clear(self._sample_now)

    async def frames(self, listener: Speaker) -> AsyncIterator[Samples]:
        queue: asyncio.Queue[Samples] = asyncio.Queue()
        listeners = self._sides[other(listener)].listeners
        listeners.append(queue)
        try:
            while True:
                yield await queue.get()
        finally:
            listeners.remove(queue)

    async def carry(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._pace())
                for speaker in self._sides:
                    group.create_task(self._follow(speaker))
        finally:
            for side in self._sides.values():
                if side.utterance and not side.transcribing:
                    played = side.utterance.played_by(side.playout.position / SAMPLE_RATE)
                    self._log_end(side.utterance, side.ear.take_speech(), played)

    @property
    def _sample_now(self) -> int:
        return round(self.log.now * SAMPLE_RATE)

    async def _pace(self) -> None:
        """Deadlines are absolute and sound is placed by when it came, so tracks never drift."""
        with ExitStack() as stack:
            tracks = [
                (side, stack.enter_context(closing(TrackWriter(side.voice.track))))
                for side in self._sides.values()
            ]
            frames_sent = 0
            while True:
                frames_sent += 1
                await self.log.clock.sleep(frames_sent * FRAME_SECONDS - self.log.now)
                for side, track in tracks:
                    frame = side.playout.next_frame()
                    track.write(frame)
                    side.ear.receive(frame)
                    for listener in side.listeners:
                        listener.put_nowait(frame)

    async def _follow(self, speaker: Speaker) -> None:
        side = self._sides[speaker]
        while True:
            await side.ear.advance(any_sound=bool(side.utterance and side.utterance.was_voiced))
            if side.utterance is None and side.ear.has_speech:
                # This party brings its own sound, so only a silence can tell that it has finished.
                side.utterance = SpokenUtterance(self, speaker)
                side.utterance.composing = False
                side.utterance.open()
            utterance = side.utterance
            if utterance is None or utterance.composing:
                continue
            all_heard = not utterance.text or side.ear.position >= side.playout.end
            if all_heard and side.ear.gone_quiet:
                await self._deliver(side, utterance)

    async def _deliver(self, side: _Side, utterance: SpokenUtterance) -> None:
        speech = side.ear.take_speech()
        if utterance.was_voiced and not speech:
            raise CallFaultError(
                f"The {utterance.speaker}'s words came out as silence. "
                "Check the text-to-speech model, or the recording."
            )
        self._log_end(utterance, speech, None)
        heard = utterance.text.strip() if speech else ""
        if speech and side.voice.transcribe:
            side.transcribing = True
            heard = await side.voice.transcribe(speech.samples)
            side.transcribing = False
            self.log.emit(TurnHeard(at=self.log.now, turn=utterance.open(), text=heard))
        if side.leaving and side.ear.position >= side.playout.end:
            utterance.hang_up(f"The {utterance.speaker} hung up.")
        side.utterance = None
        self.hand_over(utterance, heard)
        utterance.delivered.set()

    def _log_end(self, utterance: Utterance, speech: Speech | None, played: str | None) -> None:
        utterance.flush()
        if utterance.number is not None:
            now = self.log.now
            start, end = (speech.start, speech.end) if speech else (now, now)
            self.log.emit(
                TurnEnded(at=now, turn=utterance.number, start=start, end=end, played=played)
            )
