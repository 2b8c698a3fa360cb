"""Applies line conditions, such as noise and packet loss, to the caller's audio.

The audio is processed one frame at a time. The same seed always gives the same result.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from voicelab_gui.audio.codecs import TelephoneCodec
from voicelab_gui.audio.frames import FRAME_SAMPLES, SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.vad import MIN_SPEECH_RMS, compute_rms

JITTER_BUFFER_MS = 40
_DEFAULT_SPEECH_RMS = 10 ** (-22 / 20)
_LOOP_SAMPLES = 20 * SAMPLE_RATE
_BABBLE_VOICES = 8


def generate_noise(
    name: Literal["white", "street", "hum", "babble"], talker: Samples, seed: int
) -> Samples:
    """Return 20 seconds of the background noise called `name`.

    The "babble" noise, which is a crowd talking, is mixed from the speech samples in `talker`.
    """
    random = np.random.default_rng(seed)
    time = np.arange(_LOOP_SAMPLES) / SAMPLE_RATE
    noise = random.standard_normal(_LOOP_SAMPLES)
    if name == "street":  # Street noise is a low rumble that swells as vehicles pass.
        frequencies = np.fft.rfftfreq(_LOOP_SAMPLES, 1 / SAMPLE_RATE)
        rumble = np.fft.irfft(
            np.fft.rfft(noise) / np.sqrt(1 + (frequencies / 300) ** 2) * (frequencies > 80)
        )
        noise = rumble * (1.4 + np.sin(2 * np.pi * 0.15 * time + random.uniform(0, 6)))
    elif name == "hum":
        noise = 0.05 * noise + sum(np.sin(2 * np.pi * 50 * n * time) / n for n in range(1, 16))
    elif name == "babble":
        starts = random.integers(len(talker), size=_BABBLE_VOICES)
        noise = np.sum([np.resize(np.roll(talker, start), _LOOP_SAMPLES) for start in starts], 0)
    return np.asarray(noise, np.float32)


@dataclass
class BackgroundSound:
    """A noise that loops behind the caller, `below_db` decibels quieter than their speech."""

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
    """A filter that degrades the caller's audio like a bad phone line, one frame at a time."""

    seed: int
    background_sounds: list[BackgroundSound]
    volume_db: float = 0
    telephone: bool = False
    loss_rate: float = 0
    """The fraction of frames that are lost, from 0 to 1."""
    burst_frames: float = 1
    """The average number of consecutive frames that are lost at a time."""
    jitter_ms: float = 0

    def __post_init__(self) -> None:
        self._random = np.random.default_rng(self.seed)
        for background in self.background_sounds:
            background.position = int(self._random.integers(len(background.sound)))
        self._codec = TelephoneCodec()
        self._energy = 0.0
        self._speech_frames = 0
        self._is_in_burst = False
        self._previous_frame = silence(FRAME_SAMPLES)

    def update_speech_level(self, speech: Samples) -> None:
        """Update the caller's average loudness with new speech. Noise is scaled to this level."""
        rows = speech[: len(speech) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
        levels = compute_rms(rows)
        active = levels[levels > MIN_SPEECH_RMS]
        self._energy += float(np.square(active).sum())
        self._speech_frames += len(active)

    def __call__(self, frame: Samples) -> Samples:
        level = (
            (self._energy / self._speech_frames) ** 0.5
            if self._speech_frames
            else _DEFAULT_SPEECH_RMS
        )
        for background in self.background_sounds:
            frame = (frame + background.next_frame(level)).astype(np.float32)
        frame = (frame * np.float32(10 ** (self.volume_db / 20))).clip(-1, 1)
        if self.telephone:
            frame = self._codec.decode(self._codec.encode(frame))
        if self._decide_frame_loss():
            frame = silence(FRAME_SAMPLES)
        elif abs(self._random.normal(0, self.jitter_ms)) > JITTER_BUFFER_MS:
            # Like a jitter buffer, this replaces a late frame with a quieter copy of the last
            # frame. Delaying the frame instead would be measured as agent latency.
            frame = np.multiply(self._previous_frame, 0.5, dtype=np.float32)
        self._previous_frame = frame
        return frame

    def _decide_frame_loss(self) -> bool:
        """Decide at random whether to drop the next audio frame, to simulate packet loss.

        Losses come in bursts, following Gilbert's two-state Markov model.
        """
        recovery_chance = 1 / self.burst_frames
        loss_chance = recovery_chance * self.loss_rate / (1 - self.loss_rate)
        self._is_in_burst = self._random.random() < (
            1 - recovery_chance if self._is_in_burst else loss_chance
        )
        return self._is_in_burst
