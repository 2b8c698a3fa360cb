"""Estimates how likely it is that a mono recording was split between its speakers correctly.

A split is the assignment of the speech to speakers. It counts as right if at least 90% of the
speech has the right speaker. The weights in this module were fitted by logistic regression to the
simulated conversations that benchmarks/speakers/conversations.py builds.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from voicelab_gui.recordings.speaker_clustering import Clustering
from voicelab_gui.recordings.voice_clips import VoiceClips

_MIN_CONFIDENCE = 0.9
_ENOUGH_SPEECH_S = 60
_LITTLE_SPEECH_S = 10
_WEIGHTS = np.array([-1.22, -0.93, -3.04, 0.67, -1.03, -1.08])


def estimate_confidence(
    clips: VoiceClips, clustering: Clustering, speaker_count: int | None
) -> tuple[float, str | None]:
    """Return the probability that the split is right, and a reason to doubt the split.

    The reason is a sentence for the user, or None if the probability is high enough to trust.
    `speaker_count` is the number of speakers that the user gave, if any.
    """
    found = len(set(clustering.shares.argmax(axis=1)))
    if found == 1 and speaker_count == 1:
        return 1.0, None
    if found == 1:
        return 0.0, "Only one voice was found, so the speakers may sound alike or one may be faint."
    if speaker_count and found < speaker_count:
        return 0.0, f"Only {found} of the {speaker_count} speakers were found."
    confidence = float(expit(_measure_evidence(clips, clustering, speaker_count) @ _WEIGHTS))
    if confidence >= _MIN_CONFIDENCE:
        return confidence, None
    if clips.seconds.sum() < _LITTLE_SPEECH_S:
        return confidence, "The recording has too little speech to tell the voices apart."
    if clustering.merged_distinctness > 1 - clustering.distinctness:
        return confidence, f"There may be more speakers than the {found} that were found."
    return confidence, "Two of the voices sound so alike that they may have been mixed up."


def _measure_evidence(
    clips: VoiceClips, clustering: Clustering, speaker_count: int | None
) -> NDArray[np.float64]:
    """Return measures whose sum, weighted by `_WEIGHTS`, is the log odds of a right split."""
    is_estimated = speaker_count is None
    return np.array(
        [
            1,
            np.log(1.01 - clustering.distinctness),
            clustering.merged_distinctness,
            np.log(min(clips.seconds.sum(), _ENOUGH_SPEECH_S)),
            is_estimated,
            is_estimated and clustering.shares.shape[1] > 2,
        ]
    )
