"""What a bad line does to the caller's sound, a frame at a time. The same seed does the same."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from voicelab_gui.audio.codecs import TelephoneCodec
from voicelab_gui.audio.frames import FRAME_SAMPLES, SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.vad import MIN_SPEECH_RMS, compute_rms

JITTER_BUFFER_MS = 40
_USUAL_SPEECH = 10 ** (-22 / 20)
_LOOP_SAMPLES = 20 * SAMPLE_RATE
_BABBLERS = 8


def generate_noise(
    name: Literal["white", "street", "hum", "babble"], talker: Samples, seed: int
) -> Samples:
    random, time = np.random.default_rng(seed), np.arange(_LOOP_SAMPLES) / SAMPLE_RATE
    noise = random.standard_normal(_LOOP_SAMPLES)
    if name == "street":  # A low roar that swells as vehicles pass.
        pitches = np.fft.rfftfreq(_LOOP_SAMPLES, 1 / SAMPLE_RATE)
        roar = np.fft.irfft(np.fft.rfft(noise) / np.sqrt(1 + (pitches / 300) ** 2) * (pitches > 80))
        noise = roar * (1.4 + np.sin(2 * np.pi * 0.15 * time + random.uniform(0, 6)))
    elif name == "hum":
        noise = 0.05 * noise + sum(np.sin(2 * np.pi * 50 * n * time) / n for n in range(1, 16))
    elif name == "babble":
        starts = random.integers(len(talker), size=_BABBLERS)
        noise = np.sum([np.resize(np.roll(talker, start), _LOOP_SAMPLES) for start in starts], 0)
    return np.asarray(noise, np.float32)


@dataclass
class BackgroundSound:
    """A sound that loops behind the caller, this many decibels below their speech."""

    sound: Samples
    below_db: float
    position: int = 0

    def __post_init__(self) -> None:
        self.sound = self.sound / (float(np.sqrt(np.mean(np.square(self.sound)))) or 1)

    def next_frame(self, speech_level: float) -> Samples:
        indexes = np.arange(self.position, self.position + FRAME_SAMPLES)
        self.position += FRAME_SAMPLES
        frame: Samples = self.sound.take(indexes, mode="wrap")
        return frame * np.float32(speech_level * 10 ** (-self.below_db / 20))


@dataclass
class LineImpairment:
    seed: int
    background_sounds: list[BackgroundSound]
    volume_db: float = 0
    telephone: bool = False
    loss_rate: float = 0
    """The share of frames that are lost."""
    burst_frames: float = 1
    jitter_ms: float = 0

    def __post_init__(self) -> None:
        self._random = np.random.default_rng(self.seed)
        for backdrop in self.background_sounds:
            backdrop.position = int(self._random.integers(len(backdrop.sound)))
        self._codec = TelephoneCodec()
        self._energy, self._speech_frames = 0.0, 0
        self._losing = False
        self._last = silence(FRAME_SAMPLES)

    def update_speech_level(self, speech: Samples) -> None:
        """Call with sound as it is queued: noise is set against the level of the speech so far."""
        rows = speech[: len(speech) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
        active = (each := compute_rms(rows))[each > MIN_SPEECH_RMS]
        self._energy += float(np.square(active).sum())
        self._speech_frames += len(active)

    def __call__(self, frame: Samples) -> Samples:
        level = (
            (self._energy / self._speech_frames) ** 0.5 if self._speech_frames else _USUAL_SPEECH
        )
        for backdrop in self.background_sounds:
            frame = (frame + backdrop.next_frame(level)).astype(np.float32)
        frame = (frame * np.float32(10 ** (self.volume_db / 20))).clip(-1, 1)
        if self.telephone:
            frame = self._codec.decode(self._codec.encode(frame))
        if self._is_lost():
            frame = silence(FRAME_SAMPLES)
        elif abs(self._random.normal(0, self.jitter_ms)) > JITTER_BUFFER_MS:
            # As a jitter buffer would: delaying it instead would be charged to the agent.
            frame = np.multiply(self._last, 0.5, dtype=np.float32)
        self._last = frame
        return frame

    def _is_lost(self) -> bool:
        """Gilbert's two states, whose bursts last `burst_frames` on average."""
        recovers = 1 / self.burst_frames
        fails = recovers * self.loss_rate / (1 - self.loss_rate)
        self._losing = self._random.random() < (1 - recovers if self._losing else fails)
        return self._losing
