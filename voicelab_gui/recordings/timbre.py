"""Corrects who is speaking by comparing each frame with each speaker's overall voice timbre."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct, rfft
from scipy.ndimage import uniform_filter1d

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.providers.local.segmentation import FRAME_STEP_SAMPLES
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_true_spans

_FFT_SIZE = 512
_MEL_BANDS = 32
_COEFFICIENTS = 20
_MAX_FREQUENCY_HZ = 3800
"""The highest frequency that is used, which is about the limit of a telephone line."""
_BLOCK_FRAMES = 2000
_MIN_SPEAKER_FRAMES = 150
_SMOOTHING_FRAMES = 70
_ROUNDS = 5
_MAX_SAME_SPEAKER_DISTANCE = 1.5
"""Two speakers are merged below this squared Mahalanobis distance.

Different synthetic voices have a distance of 6 or more.
"""


def refine_speakers_by_timbre(
    track: RecordingTrack, activity: NDArray[np.bool_], *, may_merge: bool
) -> NDArray[np.bool_]:
    """Correct who is speaking in each audio frame, by comparing how the speakers' voices sound.

    Only frames with a single speaker are reassigned. The result is a corrected copy of `activity`.

    `activity` says who is speaking, with a row for each frame and a column for each speaker. With
    `may_merge`, speakers who sound the same are also merged, as long as two speakers remain.
    """
    cepstra = _compute_cepstra(track, len(activity))
    activity = activity.copy()
    is_solo = activity.sum(axis=1) == 1
    solo_spans = [span for column in activity.T for span in find_true_spans(column & is_solo)]
    for round_index in range(_ROUNDS):
        # Merging waits for the last rounds. Before those, two different speakers can seem alike
        # because each has been given many of the other's frames.
        can_merge = may_merge and round_index > 2
        while can_merge and (pair := _find_pair_to_merge(cepstra, activity & is_solo[:, None])):
            activity[:, pair[0]] |= activity[:, pair[1]]
            activity[:, pair[1]] = False
        speakers = np.flatnonzero(activity[is_solo].sum(axis=0) >= _MIN_SPEAKER_FRAMES)
        if len(speakers) < 2:
            break
        scores = np.stack(
            [_score_frames(cepstra, activity[:, speaker] & is_solo) for speaker in speakers], axis=1
        )
        # The scores are clipped so that a single frame cannot outweigh its neighbours.
        scores = (scores - scores.max(axis=1, keepdims=True)).clip(-5)
        for start, end in solo_spans:
            if activity[start, speakers].any() and end - start >= _SMOOTHING_FRAMES // 2:
                smoothed = uniform_filter1d(
                    scores[start:end], _SMOOTHING_FRAMES, axis=0, mode="reflect"
                )
                activity[start:end] = False
                activity[np.arange(start, end), speakers[smoothed.argmax(axis=1)]] = True
    return activity


def _find_pair_to_merge(cepstra: Samples, activity: NDArray[np.bool_]) -> tuple[int, int] | None:
    """Return two detected speakers who are probably the same person, or None.

    Either their voices are alike, or the second speaks very little and is most like the first. The
    result is always None if there are fewer than three speakers.
    """
    frame_counts = activity.sum(axis=0)
    speakers = [speaker for speaker in np.argsort(-frame_counts).tolist() if frame_counts[speaker]]
    if len(speakers) < 3 or frame_counts[speakers[1]] < _MIN_SPEAKER_FRAMES:
        return None
    means = {speaker: cepstra[activity[:, speaker]].mean(axis=0) for speaker in speakers}
    deviations = np.concatenate(
        [cepstra[activity[:, speaker]] - means[speaker] for speaker in speakers]
    )
    precision = np.linalg.pinv(np.cov(deviations.T))
    pairs = []
    for first, second in combinations(speakers, 2):
        difference = means[first] - means[second]
        pairs.append((float(difference @ precision @ difference), first, second))
    for distance, first, second in sorted(pairs):
        if distance < _MAX_SAME_SPEAKER_DISTANCE or frame_counts[second] < _SMOOTHING_FRAMES:
            return first, second
    return None


def _score_frames(cepstra: Samples, is_speaker_frame: NDArray[np.bool_]) -> Samples:
    """Return every frame's log-likelihood under a Gaussian fitted to one speaker's frames."""
    speaker_cepstra = cepstra[is_speaker_frame]
    covariance = np.cov(speaker_cepstra.T) + 1e-3 * np.eye(speaker_cepstra.shape[1])
    whitening = np.linalg.cholesky(np.linalg.inv(covariance)).astype(np.float32)
    distances = np.square((cepstra - speaker_cepstra.mean(axis=0)) @ whitening).sum(axis=1)
    log_likelihoods: Samples = np.log(whitening.diagonal()).sum() - distances / 2
    return log_likelihoods


def _compute_cepstra(track: RecordingTrack, frame_count: int) -> Samples:
    """Return each frame's mel cepstral coefficients, except the first, which is only loudness."""
    mels = np.log1p(np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE) / 700)
    centres, width = np.linspace(0, np.log1p(_MAX_FREQUENCY_HZ / 700), _MEL_BANDS + 1, retstep=True)
    filter_bank = (1 - np.abs(mels[:, None] - centres[1:]) / width).clip(0)
    blocks = []
    for start in range(0, frame_count, _BLOCK_FRAMES):
        count = min(_BLOCK_FRAMES, frame_count - start)
        audio = track.read(
            start * FRAME_STEP_SAMPLES - (_FFT_SIZE - FRAME_STEP_SAMPLES) // 2,
            (count - 1) * FRAME_STEP_SAMPLES + _FFT_SIZE,
        )
        windows = np.lib.stride_tricks.sliding_window_view(audio, _FFT_SIZE)[::FRAME_STEP_SAMPLES]
        power = np.abs(rfft(windows * np.hanning(_FFT_SIZE))) ** 2 @ filter_bank
        levels = np.log(power + 1e-4 * track.loud_level**2)
        blocks.append(dct(levels, norm="ortho")[:, 1 : _COEFFICIENTS + 1].astype(np.float32))
    return np.concatenate(blocks)
