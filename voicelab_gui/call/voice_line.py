"""A line that carries sound both ways at once, and works out from it whose turn it is."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.call.frame_pump import FramePump
from voicelab_gui.call.line import Line
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.speaker_state import SpeakerConfig, SpeakerState
from voicelab_gui.call.speech_output import SpokenUtterance
from voicelab_gui.call.turn_detector import SpeechSegment
from voicelab_gui.call.utterance import MAX_TURN_CHARACTERS, Utterance
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import (
    Speaker,
    TextArrived,
    TurnEnded,
    TurnHeard,
    TurnManner,
    other_speaker,
)

MAX_BACKCHANNEL_S = 0.6
"""A person who says less than this over the agent is not taken to want the floor."""
_GRACE_S = 3
"""How long a caller who was talked through waits for an answer to what they said."""
_LONGEST_BACKLOG_S = 0.4
_LATEST_WORDS_S = 3


class VoiceLine(Line):
    def __init__(
        self,
        log: CallLog,
        first_speaker: Speaker,
        max_turns: int | None,
        voices: Mapping[Speaker, SpeakerConfig],
    ) -> None:
        super().__init__(log, first_speaker, max_turns)
        self._sides = {who: SpeakerState(voice) for who, voice in voices.items()}
        self._sides["caller"].expects_reply = first_speaker == "agent"
        self.detector_name = voices["agent"].detector.name

    @property
    def waiting_for_agent_since(self) -> float | None:
        caller, agent = self._sides["caller"], self._sides["agent"]
        if self.is_human_in_control or caller.is_busy:
            return None
        if (
            (utterance := agent.utterance)
            and utterance.is_composing
            and not utterance.is_text_complete
        ):
            return max(caller.delivered_at, utterance.last_text_at, agent.playout.end / SAMPLE_RATE)
        is_owed = caller.expects_reply and agent.last_end <= caller.last_end
        return caller.delivered_at if is_owed and not agent.is_busy else None

    def explain_silence(self) -> str:
        if (seconds := self._sides["agent"].turn_detector.seconds_of_non_speech) < 0.3:
            return ""
        return (
            f" It sent {seconds:.1f} s of sound that is not speech. "
            "Listen to its track: the encoding or the sample rate may be wrong."
        )

    def has_floor(self, speaker: Speaker) -> bool:
        mine, theirs = self._sides[speaker], self._sides[other_speaker(speaker)]
        if not self._is_due[speaker] or theirs.is_busy or mine.utterance:
            return False
        if speaker == "agent" or not mine.expects_reply:
            return True
        # A turn that was cut into is no answer, unless it went on and nothing has followed it.
        has_waited = self.log.now - theirs.last_end > _GRACE_S
        return theirs.last_end > mine.last_end and (
            theirs.last_start >= mine.last_start or has_waited
        )

    @asynccontextmanager
    async def turn(self, speaker: Speaker, manner: TurnManner = "turn") -> AsyncIterator[Utterance]:
        side = self._sides[speaker]
        await self.wait_until(lambda: side.utterance is None)
        utterance = side.utterance = SpokenUtterance(self, speaker, manner)
        was_due = self._is_due[speaker]
        self._is_due[speaker] &= manner == "backchannel"
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(
                    utterance.synthesize_and_send(
                        side.config.synthesize, partial(self.play, speaker)
                    )
                )
                yield utterance
                utterance.finish_text()
            await utterance.playback_finished.wait()
        except asyncio.CancelledError:  # A person has taken over, or the call has ended.
            if side.utterance is utterance and not utterance.was_cut:
                if utterance.is_composing or side.playout.end > self._sample_now:
                    self._cut(speaker)
                self._is_due[speaker] |= was_due and not side.turn_detector.seconds_spoken
            raise

    async def wait_to_interject(self, speaker: Speaker, seconds: float) -> bool:
        mine, theirs = self._sides[speaker], self._sides[other_speaker(speaker)]

        def has_come() -> bool:
            began = theirs.turn_detector.speech_start_s
            is_new = began is not None and began >= mine.last_start
            return is_new and theirs.is_speaking and self.log.now - (began or 0) >= seconds

        await self.wait_until(lambda: has_come() or self.has_floor(speaker))
        return has_come()

    async def stay_silent(self, speaker: Speaker, seconds: float) -> None:
        mine, theirs = self._sides[speaker], self._sides[other_speaker(speaker)]
        since, until = theirs.last_end, self.log.now + seconds
        mine.expects_reply = False
        await self.wait_until(lambda: self.log.now >= until or theirs.last_end > since)
        if self._is_due[other_speaker(speaker)] or theirs.is_busy or theirs.last_end > since:
            self._is_due[speaker] = True  # It listens for itself, or has spoken up.
        else:
            await super().stay_silent(speaker, seconds)  # It is waiting to be told.

    def play(self, speaker: Speaker, samples: Samples) -> float:
        side = self._sides[speaker]
        side.playout.add(samples, self._sample_now)
        if side.config.impairment:
            side.config.impairment.update_speech_level(samples)
        return side.playout.end / SAMPLE_RATE

    def play_microphone(self, speaker: Speaker, samples: Samples) -> None:
        side = self._sides[speaker]
        is_typing = side.utterance and (side.utterance.text or side.utterance.is_composing)
        if not is_typing and side.playout.end / SAMPLE_RATE - self.log.now < _LONGEST_BACKLOG_S:
            self.play(speaker, samples)

    async def wait_until_heard(self, speaker: Speaker, *, is_hanging_up: bool = True) -> None:
        side = self._sides[speaker]
        side.is_hanging_up = is_hanging_up
        await self.wait_until(
            lambda: side.turn_detector.position >= side.playout.end and not side.is_busy
        )

    def clear(self, speaker: Speaker) -> None:
        side = self._sides[speaker]
        if side.utterance and side.playout.end > self._sample_now:
            side.utterance.was_cut = True
            self._reckon_unheard(side)
        side.pending_reported_text = ""
        side.playout.clear(self._sample_now)

    def report_spoken_text(self, speaker: Speaker, text: str) -> None:
        side, theirs = self._sides[speaker], self._sides[other_speaker(speaker)]
        turn, is_quiet = self._latest[speaker], side.playout.end <= self._sample_now
        is_late = is_quiet and side.last_end > theirs.last_end and not theirs.is_busy
        if side.utterance:
            side.utterance.add_reported_text(text)
        elif is_late and turn is not None and self.log.now - side.last_end < _LATEST_WORDS_S:
            self.log.emit(TextArrived(at=self.log.now, turn=turn, text=text))
        else:
            side.pending_reported_text = (side.pending_reported_text + text)[-MAX_TURN_CHARACTERS:]

    def frames(self, listener: Speaker) -> AsyncIterator[Samples]:
        return self._sides[other_speaker(listener)].channel.frames()

    async def run(self) -> None:
        wire = FramePump(self.log, {who: side.channel for who, side in self._sides.items()})
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(wire.run(partial(self._after_frame, group)))
                for side in self._sides.values():
                    group.create_task(self._deliver(side))
        finally:
            for side in self._sides.values():
                if side.utterance:
                    if side.utterance.cut_at is None and side.utterance.was_voiced:
                        side.utterance.cut_at = side.playout.position / SAMPLE_RATE
                    self._reckon_unheard(side)
                    self._log_end(side.utterance, side.turn_detector.take_speech())

    @property
    def _sample_now(self) -> int:
        return round(self.log.now * SAMPLE_RATE)

    def _reckon_unheard(self, side: SpeakerState) -> None:
        end, began = side.playout.end / SAMPLE_RATE, side.turn_detector.speech_start_s or 0
        if side.utterance and end > self.log.now:
            side.utterance.drop_unheard_fraction((end - self.log.now) / (end - began))

    def _cut(self, speaker: Speaker) -> None:
        side = self._sides[speaker]
        assert side.utterance
        side.playout.clear(self._sample_now)
        side.utterance.cut(self.log.now)

    def _after_frame(self, group: asyncio.TaskGroup) -> None:
        utterance = self._sides["caller"].utterance
        while utterance and utterance.pending_keys and utterance.pending_keys[0][0] <= self.log.now:
            self.on_key(utterance.pending_keys.pop(0)[1])
        self._follow("caller")
        self._follow("agent")
        # Not the caller's: what the agent takes to hear it is part of the latency being measured.
        self._sides["agent"].start_early_transcription(group)
        self._tell_news()

    def _follow(self, speaker: Speaker) -> None:
        side, theirs = self._sides[speaker], self._sides[other_speaker(speaker)]
        if not side.turn_detector.pending_windows or (
            side.can_defer_detection and not theirs.utterance
        ):
            return
        for _ in side.turn_detector.process_windows(
            treat_sound_as_speech=bool(side.utterance and side.utterance.was_voiced)
        ):
            if side.turn_detector.speech_start_s is not None:
                if side.utterance is None:
                    # This party brings its own sound, so only a silence can tell that it is done.
                    side.utterance = SpokenUtterance(self, speaker)
                    side.utterance.is_composing = False
                    side.utterance.ensure_started()
                    side.utterance.add_reported_text(side.pending_reported_text)
                    side.pending_reported_text = ""
                if side.started_in_overlap is None:
                    side.started_in_overlap = theirs.is_speaking
                if speaker == "caller":
                    self._yield_for_the_agent()
            if side.is_turn_over:
                self._finish(side)

    def _yield_for_the_agent(self) -> None:
        """An agent that the line speaks for stops once the caller has plainly cut in."""
        caller, agent = self._sides["caller"], self._sides["agent"]
        assert caller.utterance
        means_it = caller.utterance.manner != "backchannel" and caller.is_speaking
        is_ours = agent.utterance and agent.utterance.was_voiced and agent.utterance.cut_at is None
        has_more = agent.playout.end > self._sample_now
        if (
            is_ours
            and has_more
            and means_it
            and caller.turn_detector.seconds_spoken > MAX_BACKCHANNEL_S
        ):
            self._cut("agent")

    def _finish(self, side: SpeakerState) -> None:
        utterance, spoken = side.utterance, side.turn_detector.seconds_spoken
        assert utterance
        began, speech = side.turn_detector.speech_start_s, side.turn_detector.take_speech()
        if utterance.was_voiced and not speech and not utterance.was_cut:
            raise CallFaultError(
                f"The {utterance.speaker}'s words came out as silence. "
                "Check the text-to-speech model, or the recording."
            )
        if utterance.speaker == "caller" and utterance.manner in ("turn", "interruption"):
            is_murmur = not utterance.was_voiced and spoken <= MAX_BACKCHANNEL_S
            over: TurnManner = "backchannel" if is_murmur else "interruption"
            utterance.manner = over if side.started_in_overlap else "turn"
        is_withdrawn = utterance.was_cut and not speech
        if utterance.manner != "backchannel" and not is_withdrawn:
            now = self.log.now
            side.last_start, side.last_end = (
                (now, now) if began is None else (began, side.turn_detector.speech_end_s)
            )
            side.expects_reply = utterance.manner != "aside"
        self._log_end(utterance, speech)
        side.utterance, side.started_in_overlap = None, None
        if not is_withdrawn:
            side.undelivered_turns += 1
            side.finished_turns.put_nowait((utterance, speech))
        utterance.playback_finished.set()

    async def _deliver(self, side: SpeakerState) -> None:
        """Apart from the ear, which must go on listening while a turn is transcribed."""
        while True:
            utterance, speech = await side.finished_turns.get()
            heard = self._as_played(utterance).strip() if speech else ""
            if speech and side.transcriber and utterance.manner != "keys":
                heard = await side.transcriber.transcribe(speech)
                self.log.emit(
                    TurnHeard(at=self.log.now, turn=utterance.ensure_started(), text=heard)
                )
            side.undelivered_turns -= 1
            if (
                side.is_hanging_up
                and side.turn_detector.position >= side.playout.end
                and not side.is_busy
            ):
                utterance.hang_up(f"The {utterance.speaker} hung up.")
            side.delivered_at = self.log.now
            self._hand_over(utterance, heard)

    def _as_played(self, utterance: SpokenUtterance) -> str:
        if utterance.cut_at is None:
            return utterance.reported_text_played or utterance.text
        return utterance.text_played_until(utterance.cut_at)

    def _log_end(self, utterance: SpokenUtterance, speech: SpeechSegment | None) -> None:
        utterance.flush()
        if utterance.number is None:
            return
        now = self.log.now
        spans = speech.spans if speech else []
        is_partial = utterance.cut_at is not None or (utterance.is_composing and not speech)
        self.log.emit(
            TurnEnded(
                at=now,
                turn=utterance.number,
                start=spans[0][0] if spans else now,
                end=spans[-1][1] if spans else now,
                played=utterance.text_played_until(utterance.cut_at or 0)
                if is_partial
                else utterance.reported_text_played,
                spans=spans,
                manner=utterance.manner,
                cut_off=utterance.was_cut,
            )
        )
