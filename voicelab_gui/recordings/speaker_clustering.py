"""Groups the clips of a mono recording by speaker.

The clips are first split into more clusters than there can be speakers. The two most similar
clusters are then merged repeatedly, until the rest seem to be different people or the requested
number is left. After each merge, every clip can move to the cluster that now fits it best.

The weights in this module were fitted by logistic regression to the simulated conversations that
benchmarks/speakers/conversations.py builds.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import expit, softmax

from voicelab_gui.recordings.timbre import measure_timbre_distance, score_timbre
from voicelab_gui.recordings.voice_clips import VoiceClips

Shares = NDArray[np.float64]
"""The probability that a clip belongs to a cluster. Rows are clips, and columns are clusters."""

_INITIAL_CLUSTERS = 8
_MAX_INITIAL_CLIPS = 1500
_MIN_INITIAL_CLIP_S = 0.6
_ROUNDS = 3
_MAX_CLUSTER_S = 30
_CLIP_WEIGHTS = np.array([13.05, 0.24, 0.56, 0.69])
_PAIR_WEIGHTS = np.array([3.4, 0.13, -0.98, 1.14, 1.87, 7.97])
_MIN_DISTINCTNESS = 0.7
"""Two clusters are merged if the probability that they are different people is below this."""
_MIN_DISTINCTNESS_OF_TWO = 0.2
"""The limit when only two clusters are left. It is lower because most calls have two speakers."""


@dataclass(frozen=True)
class Clustering:
    """The assignment of clips to speakers, and how clearly those speakers differ."""

    shares: Shares
    distinctness: float
    """The probability that the two most alike clusters are different people."""
    merged_distinctness: float
    """The probability that the last two clusters to be merged were different people."""


def cluster_clips(clips: VoiceClips, speaker_count: int | None) -> Clustering:
    """Group the clips by speaker. The number of speakers is estimated if it is None."""
    shares = _split_into_clusters(clips, max(_INITIAL_CLUSTERS, 2 * (speaker_count or 0)))
    merged_distinctness = 0.0
    while True:
        shares = _reassign_clips(clips, shares, speaker_count or 1)
        count = shares.shape[1]
        if count == 1:
            return Clustering(shares, 1.0, merged_distinctness)
        log_odds, first, second = min(
            (float(_compare_clusters(clips, shares, *pair) @ _PAIR_WEIGHTS), *pair)
            for pair in combinations(range(count), 2)
        )
        distinctness = float(expit(log_odds))
        limit = _MIN_DISTINCTNESS_OF_TWO if count == 2 else _MIN_DISTINCTNESS
        if count <= speaker_count if speaker_count else distinctness >= limit:
            return Clustering(shares, distinctness, merged_distinctness)
        merged_distinctness = distinctness
        shares[:, first] += shares[:, second]
        shares = np.delete(shares, second, axis=1)


def _split_into_clusters(clips: VoiceClips, count: int) -> Shares:
    """Cluster the longer clips by their embeddings. The other clips are left unassigned."""
    seconds = clips.seconds
    chosen = np.flatnonzero(seconds >= min(_MIN_INITIAL_CLIP_S, float(np.median(seconds))))
    chosen = chosen[:: -(-len(chosen) // _MAX_INITIAL_CLIPS)]
    labels = np.zeros(1, int)
    if len(chosen) > 1:
        labels = fcluster(linkage(clips.embeddings[chosen], "ward"), count, "maxclust") - 1
    shares = np.zeros((len(seconds), labels.max() + 1))
    shares[chosen, labels] = 1
    return shares


def _reassign_clips(clips: VoiceClips, shares: Shares, min_clusters: int) -> Shares:
    """Return new probabilities for the clips, according to how well each cluster fits them.

    A cluster that is no clip's best fit is dropped, unless fewer than `min_clusters` would remain.
    """
    for _ in range(_ROUNDS):
        fitted = softmax(_score_clips(clips, shares) @ _CLIP_WEIGHTS, axis=1)
        # Keeping part of the old value stops two clips from swapping clusters in every round.
        fitted += 0.5 * shares
        is_used = np.isin(range(shares.shape[1]), fitted.argmax(axis=1))
        if is_used.sum() >= min_clusters:
            shares = fitted[:, is_used]
        shares = (shares + 1e-9) / (shares + 1e-9).sum(axis=1, keepdims=True)
    return shares


def _score_clips(clips: VoiceClips, shares: Shares) -> NDArray[np.float64]:
    """Return four measures of how well each clip fits each cluster.

    The axes are clip, cluster and measure. The measures are the similarity of the embeddings, the
    similarity of the timbre, whether the segmentation model found the same voice in the cluster's
    clips, and whether the clips just before and after this one are in the cluster.
    """
    seconds = clips.seconds[:, None]
    weights = shares * seconds
    embeddings = clips.embeddings
    # A clip is compared with the mean of the cluster's other clips, leaving itself out.
    centres = weights.T @ embeddings + 0.3 * embeddings.mean(axis=0)
    products = embeddings @ centres.T
    squared_lengths = np.square(centres).sum(axis=1) - 2 * weights * products + weights**2
    similarity = (products - weights) / np.sqrt(squared_lengths.clip(1e-9))
    timbre = np.stack([score_timbre(clips.moments, column) for column in shares.T], axis=1)
    timbre = (timbre - timbre.max(axis=1, keepdims=True)).clip(-4)
    agreement = np.log((clips.same_voice @ weights + 0.5) / (clips.other_voice @ weights + 0.5))
    continues = clips.continues[1:, None]
    neighbours = np.zeros_like(shares)
    neighbours[1:] += continues * shares[:-1]
    neighbours[:-1] += continues * shares[1:]
    return np.stack(
        [similarity * seconds**0.5, timbre * seconds**0.5, agreement, neighbours], axis=2
    )


def _compare_clusters(
    clips: VoiceClips, shares: Shares, first: int, second: int
) -> NDArray[np.float64]:
    """Return measures of how much two clusters differ.

    Their sum, weighted by `_PAIR_WEIGHTS`, is the log odds that the clusters are different people.
    """
    pair = shares[:, [first, second]].T
    weights = pair * clips.seconds
    totals = weights.sum(axis=1)
    centres = weights @ clips.embeddings / totals[:, None]
    lengths = np.linalg.norm(centres, axis=1).clip(1e-6)
    distance = 1 - centres[0] @ centres[1] / lengths.prod()
    timbre = measure_timbre_distance(*np.tensordot(pair, clips.moments, 1))
    same, other = (
        weights[0] @ (each @ weights[1]) / totals.min()
        for each in (clips.same_voice, clips.other_voice)
    )
    # A small cluster's mean is imprecise, so it can be far from another cluster of the same voice.
    size = 1 / (1 / totals.clip(max=_MAX_CLUSTER_S)).sum()
    return np.array(
        [
            np.log(max(distance, 1e-3)),
            np.log(timbre + 0.1),
            np.log((same + 1) / (other + 1)),
            np.log(size),
            np.log(1.02 - lengths**2 @ totals / totals.sum()),
            1,
        ]
    )
