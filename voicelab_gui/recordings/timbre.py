"""A second opinion on who is speaking, from how each speaker sounds over the whole recording."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct, rfft
from scipy.ndimage import uniform_filter1d

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.providers.local.segmentation import FRAME_STEP_SAMPLES
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_true_spans

_SPECTRUM, _BANDS, _KEPT = 512, 32, 20
_HIGHEST_HZ = 3800
"""What a telephone carries."""
_BLOCK = 2000
_FEWEST_FRAMES = 150
_SMOOTHING = 70
_ROUNDS = 5
_ALIKE = 1.5
"""A squared Mahalanobis distance. Different synthetic voices are 6 or more apart."""


def refine_speakers_by_timbre(
    track: RecordingTrack, speaks: NDArray[np.bool_], *, may_merge: bool
) -> NDArray[np.bool_]:
    """`speaks` has a column for each speaker. Frames with one speaker may go to another."""
    cepstra, speaks = _cepstra(track, len(speaks)), speaks.copy()
    alone = speaks.sum(axis=1) == 1
    pieces = [run for column in speaks.T for run in find_true_spans(column & alone)]
    for turn in range(_ROUNDS):
        # Until the first rounds have sorted them, two speakers hold much of each other.
        while may_merge and turn > 2 and (pair := _one_person(cepstra, speaks & alone[:, None])):
            speaks[:, pair[0]] |= speaks[:, pair[1]]
            speaks[:, pair[1]] = False
        known = np.flatnonzero(speaks[alone].sum(axis=0) >= _FEWEST_FRAMES)
        if len(known) < 2:
            break
        fits = np.stack([_fit(cepstra, speaks[:, who] & alone) for who in known], axis=1)
        # No one frame may outvote its neighbours.
        fits = (fits - fits.max(axis=1, keepdims=True)).clip(-5)
        for start, end in pieces:
            if speaks[start, known].any() and end - start >= _SMOOTHING // 2:
                smooth = uniform_filter1d(fits[start:end], _SMOOTHING, axis=0, mode="reflect")
                speaks[start:end] = False
                speaks[np.arange(start, end), known[smooth.argmax(axis=1)]] = True
    return speaks


def _one_person(cepstra: Samples, speaks: NDArray[np.bool_]) -> tuple[int, int] | None:
    """Among three or more, two that sound alike, or one that hardly speaks and its nearest."""
    frames = speaks.sum(axis=0)
    present = [who for who in np.argsort(-frames).tolist() if frames[who]]
    if len(present) < 3 or frames[present[1]] < _FEWEST_FRAMES:
        return None
    means = {who: cepstra[speaks[:, who]].mean(axis=0) for who in present}
    within = np.concatenate([cepstra[speaks[:, who]] - means[who] for who in present])
    inverse = np.linalg.pinv(np.cov(within.T))
    ranked = sorted(
        (float((means[a] - means[b]) @ inverse @ (means[a] - means[b])), a, b)
        for a, b in combinations(present, 2)
    )
    return next(((a, b) for far, a, b in ranked if far < _ALIKE or frames[b] < _SMOOTHING), None)


def _fit(cepstra: Samples, is_own: NDArray[np.bool_]) -> Samples:
    """The log-likelihood of each frame under one Gaussian."""
    own = cepstra[is_own]
    spread = np.cov(own.T) + 1e-3 * np.eye(own.shape[1])
    whiten = np.linalg.cholesky(np.linalg.inv(spread)).astype(np.float32)
    distances = np.square((cepstra - own.mean(axis=0)) @ whiten).sum(axis=1)
    fits: Samples = np.log(whiten.diagonal()).sum() - distances / 2
    return fits


def _cepstra(track: RecordingTrack, frames: int) -> Samples:
    """Mel cepstra without the first, which is only loudness."""
    mels = np.log1p(np.fft.rfftfreq(_SPECTRUM, 1 / SAMPLE_RATE) / 700)
    centres, width = np.linspace(0, np.log1p(_HIGHEST_HZ / 700), _BANDS + 1, retstep=True)
    bank = (1 - np.abs(mels[:, None] - centres[1:]) / width).clip(0)
    found = []
    for start in range(0, frames, _BLOCK):
        count = min(_BLOCK, frames - start)
        sound = track.read(
            start * FRAME_STEP_SAMPLES - (_SPECTRUM - FRAME_STEP_SAMPLES) // 2,
            (count - 1) * FRAME_STEP_SAMPLES + _SPECTRUM,
        )
        windows = np.lib.stride_tricks.sliding_window_view(sound, _SPECTRUM)[::FRAME_STEP_SAMPLES]
        power = np.abs(rfft(windows * np.hanning(_SPECTRUM))) ** 2 @ bank
        levels = np.log(power + 1e-4 * track.loud_level**2)
        found.append(dct(levels, norm="ortho")[:, 1 : _KEPT + 1].astype(np.float32))
    return np.concatenate(found)
