"""Voice activity detection, which finds the parts of a track that contain speech."""

from collections import deque
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from voicelab_gui.audio.frames import Samples, silence
from voicelab_gui.audio.pitch_glides import PITCH_FRAME_SAMPLES, classify_pitch
from voicelab_gui.audio.speech_evidence import SpeechEvidence

WINDOW_SAMPLES = 512
_CONTEXT_SAMPLES = 64
MIN_SPEECH_RMS = 10 ** (-45 / 20)
_MAX_BACKGROUND_RMS = 10 ** (-30 / 20)
_BACKGROUND_WINDOWS = 100
# Faint noise is added because Silero can miss a quiet word that follows complete silence,
# especially after loud speech.
_COMFORT_NOISE = 5e-4
_RESET_AFTER_WINDOWS = 16
_SETTLING_WINDOWS = 32
_GLIDES_NEEDED = 2.5
_GLIDES_FORGOTTEN_PER_WINDOW = 0.2
_MAX_UNDECIDED_WINDOWS = 12
_CONSONANT_WINDOWS = 4
"""How long after the last pitch glide a sound still counts as the end of the word."""
_MIN_VOICE_RMS = 10 ** (-66 / 20)
_INITIAL_STATE = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}


class SpeechDetector(Protocol):
    """The interface of a detector that decides which windows of an audio stream contain speech.

    A detector keeps state between calls, so each stream needs its own detector. `name` is stored in
    the call's log.

    Example:
        class LoudnessDetector:
            name = "loudness"

            def detect(self, windows):
                return [bool(level > 0.01) for level in compute_rms(windows)]
    """

    name: str

    def detect(self, windows: Samples) -> Sequence[int]:
        """Classify the next windows of the stream.

        Args:
            windows: Rows of WINDOW_SAMPLES samples that follow the rows of the previous call.

        Returns:
            For each row, 0 or False if it is not known to be speech, and 1 or True if it is. A
            higher number also marks the rows just before it, which were in doubt until now: 3
            means this row and the two before it.
        """


class SileroDetector:
    """A speech detector that uses the Silero neural network.

    It needs Voice Lab's optional `local` dependencies to be installed.
    """

    name = "silero"

    def __init__(self) -> None:
        self._session = _load_silero_session()
        self._state = dict(_INITIAL_STATE)
        self._windows_heard = 0
        self._quiet_windows = 0
        self._context = silence(_CONTEXT_SAMPLES)
        self._pitch_context = silence(PITCH_FRAME_SAMPLES)
        self._evidence = SpeechEvidence()

    def detect(self, windows: Samples) -> Sequence[int]:
        # The model is skipped for complete silence, which would otherwise use most of the CPU time.
        if self._quiet_windows >= _RESET_AFTER_WINDOWS and not np.count_nonzero(windows):
            self._state = dict(_compute_silence_state())
            return [False] * len(windows)
        numbers = self._windows_heard + np.arange(len(windows))
        self._windows_heard += len(windows)
        centred = windows - windows.mean(axis=1, keepdims=True)
        noisy = centred + _build_comfort_noise().take(numbers, axis=0, mode="wrap")
        # The model expects each window to begin with the last samples of the previous window.
        tails = np.vstack([self._context, noisy[:, -_CONTEXT_SAMPLES:]])
        self._context = tails[-1]
        probabilities, self._state["h"], self._state["c"] = self._session.run(
            None, {"input": np.hstack([tails[:-1], noisy]), **self._state}
        )
        audio = np.concatenate([self._pitch_context, windows.ravel()])
        self._pitch_context = audio[-PITCH_FRAME_SAMPLES:]
        counts = []
        for number, (probability, level) in enumerate(
            zip(probabilities.ravel().tolist(), compute_rms(centred).tolist(), strict=True)
        ):
            window = audio[number * WINDOW_SAMPLES :][: PITCH_FRAME_SAMPLES + WINDOW_SAMPLES]
            counts.append(self._evidence.weigh(probability, level, window))
            self._quiet_windows = 0 if counts[-1] or probability > 0.5 else self._quiet_windows + 1
        if self._quiet_windows == _RESET_AFTER_WINDOWS:
            self._state = dict(_INITIAL_STATE)
        return counts


class GlideDetector:
    """A speech detector that listens for the gliding pitch of a voice.

    It is used when the optional `local` dependencies, which the neural detector needs, are missing.
    It does not hear a whisper, or a voice that stays on one pitch.
    """

    name = "glide"

    def __init__(self) -> None:
        self._context = silence(PITCH_FRAME_SAMPLES)
        self._evidence = 0.0
        self._undecided_windows = 0
        self._windows_since_voice = _MAX_UNDECIDED_WINDOWS

    def detect(self, windows: Samples) -> Sequence[int]:
        audio = np.concatenate([self._context, windows.ravel()])
        self._context = audio[-PITCH_FRAME_SAMPLES:]
        is_audible = windows.std(axis=1) > _MIN_VOICE_RMS
        glides = np.zeros(len(windows), int)
        if is_audible.any():
            glides = classify_pitch(audio)[0].reshape(len(windows), -1).sum(axis=1) * is_audible
        return [self._decide(*each) for each in zip(glides.tolist(), is_audible, strict=True)]

    def _decide(self, glides: int, is_audible: bool) -> int:
        """Weigh one more window, and return how many windows it confirms as speech."""
        self._evidence = max(0, self._evidence + glides - _GLIDES_FORGOTTEN_PER_WINDOW)
        self._undecided_windows = self._undecided_windows + 1 if self._evidence else 0
        self._windows_since_voice += 1
        if self._evidence <= _GLIDES_NEEDED:
            return int(is_audible and self._windows_since_voice <= _CONSONANT_WINDOWS)
        count = min(self._undecided_windows, _MAX_UNDECIDED_WINDOWS)
        self._evidence, self._undecided_windows, self._windows_since_voice = _GLIDES_NEEDED, 0, 0
        return count


class LevelDetector:
    """A speech detector that treats any audio louder than the background as speech."""

    name = "level"

    def __init__(self) -> None:
        self._recent_levels: deque[float] = deque(maxlen=_BACKGROUND_WINDOWS)

    def detect(self, windows: Samples) -> list[bool]:
        flags = []
        for level in windows.std(axis=1):
            if level:
                self._recent_levels.append(float(level))
            background = min(*self._recent_levels, _MAX_BACKGROUND_RMS) if level else 0
            flags.append(bool(level > max(MIN_SPEECH_RMS, 2 * background)))
        return flags


def create_speech_detector() -> SpeechDetector:
    """Return the Silero neural speech detector if installed, or else one based on pitch."""
    return SileroDetector() if find_spec("faster_whisper") else GlideDetector()


@cache
def _build_comfort_noise() -> Samples:
    """Return 8 s of faint noise in windows. Repeating it is quicker than drawing new noise."""
    noise = np.random.default_rng(0).normal(0, _COMFORT_NOISE, (250, WINDOW_SAMPLES))
    return noise.astype(np.float32)


@cache
def _compute_silence_state() -> dict[str, Samples]:
    """Return the internal state of the Silero speech detector after a long silence."""
    shape = (_SETTLING_WINDOWS, _CONTEXT_SAMPLES + WINDOW_SAMPLES)
    noise = np.random.default_rng(0).normal(0, _COMFORT_NOISE, shape).astype(np.float32)
    _, hidden, cell = _load_silero_session().run(None, {"input": noise, **_INITIAL_STATE})
    return {"h": hidden, "c": cell}


@cache
def _load_silero_session() -> Any:
    import onnxruntime

    # Silero's own package needs PyTorch; faster-whisper ships the same model as ONNX.
    package = find_spec("faster_whisper")
    assert package and package.origin
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        Path(package.origin).parent / "assets" / "silero_vad_v6.onnx",
        options,
        providers=["CPUExecutionProvider"],
    )


def compute_rms(rows: Samples) -> Samples:
    """Return the root mean square level of each row of samples."""
    levels: Samples = np.sqrt(np.mean(np.square(rows), axis=1))
    return levels
