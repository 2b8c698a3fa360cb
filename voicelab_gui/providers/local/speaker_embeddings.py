"""Runs Resemblyzer's speaker encoder, which turns a clip of speech into a vector for its voice.

The encoder is a three-layer LSTM. It runs in NumPy, from weights that come with Voice Lab.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.fft import rfft, rfftfreq
from scipy.signal import get_window

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.util.files import RESOURCES_DIR

WEIGHTS_PATH = RESOURCES_DIR / "models/speaker-encoder.npz"
_LAYERS = 3
_UNITS = 256
_MEL_BANDS = 40
_FFT_SIZE = 400
_STEP_SAMPLES = 160
_CLIP_FRAMES = 160
"""The encoder was trained on clips of this many frames, which is 1.6 s."""
_INPUT_LEVEL = 10 ** (-26 / 20)


def embed_voices(clips: Sequence[Samples]) -> Samples:
    """Return a unit vector for each clip. Clips of the same voice get similar vectors.

    Every clip is first made 1.6 s long: a shorter clip is repeated, and a longer clip is cut.
    """
    weights = _load_weights()
    # The axes are time, clip and feature.
    values = np.stack([_compute_mel_spectrogram(clip) for clip in clips], axis=1)
    for layer in range(_LAYERS):
        values = _run_lstm(values, *(weights[f"{name}{layer}"] for name in ("in", "state", "bias")))
    vectors = np.maximum(values[-1] @ weights["out"] + weights["out_bias"], 0)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    embeddings: Samples = vectors / np.maximum(lengths, 1e-6)
    return embeddings


def _run_lstm(
    inputs: Samples, input_weights: Samples, state_weights: Samples, bias: Samples
) -> Samples:
    """Return one LSTM layer's output at every time step."""
    outputs = np.empty((*inputs.shape[:2], _UNITS), np.float32)
    output = cell = np.zeros_like(outputs[0])
    for step, values in enumerate(inputs):
        gates = values @ input_weights + output @ state_weights + bias
        admit, keep, _, emit = np.split(0.5 + 0.5 * np.tanh(0.5 * gates), 4, axis=1)
        cell = keep * cell + admit * np.tanh(gates[:, 2 * _UNITS : 3 * _UNITS])
        output = outputs[step] = emit * np.tanh(cell)
    return outputs


def _compute_mel_spectrogram(clip: Samples) -> Samples:
    """Return the power in each mel band of each frame, after scaling the clip to a fixed level."""
    clip = clip - clip.mean()
    clip = clip * (_INPUT_LEVEL / max(float(clip.std()), 1e-6))
    clip = np.resize(clip, (_CLIP_FRAMES - 1) * _STEP_SAMPLES + _FFT_SIZE)
    frames = np.lib.stride_tricks.sliding_window_view(clip, _FFT_SIZE)[::_STEP_SAMPLES]
    power = np.abs(rfft(frames * get_window("hann", _FFT_SIZE).astype(np.float32))) ** 2
    spectrogram: Samples = power @ _build_mel_filters()
    return spectrogram


@cache
def _build_mel_filters() -> Samples:
    """Return triangular filters of equal area on Slaney's mel scale, with one in each column.

    The scale is linear up to 1,000 Hz, which is 15 mels, and logarithmic above that.
    """
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, _MEL_BANDS + 2)
    corners = 1000 * np.where(mels < 15, mels / 15, np.exp((mels - 15) * log_step))
    frequencies = rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE)
    filters = [
        np.interp(frequencies, (low, centre, high), (0, 2 / (high - low), 0))
        for low, centre, high in np.lib.stride_tricks.sliding_window_view(corners, 3)
    ]
    return np.stack(filters, axis=1).astype(np.float32)


@cache
def _load_weights() -> dict[str, Samples]:
    with np.load(WEIGHTS_PATH, allow_pickle=False) as file:
        return {name: file[name].astype(np.float32) for name in file}
