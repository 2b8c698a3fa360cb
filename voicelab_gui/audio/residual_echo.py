"""Mutes the reverberation that an echo canceller leaves in the microphone's audio.

WebRTC's canceller models about 50 ms of a room's response. In a live room the rest gets through,
and sounds like speech. Its waveform cannot be predicted, but its power can.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from voicelab_gui.audio.frames import Samples

_BAND_EDGES_HZ = np.array([150, 400, 650, 950, 1300, 1750, 2300, 3000, 3900])
_BANDS = len(_BAND_EDGES_HZ) - 1
_LAG_EDGES = np.array([*range(0, 40, 2), *range(40, 70, 5), 70, 80, 95, 115, 140, 170])
"""The room's response has one weight for each range of delays, which are in blocks of 10 ms."""
_CANCELLED_LAGS = 2
"""The canceller removes the echo up to this many ranges of delays after the direct sound."""
_CANCELLED_POWER_GAIN = 0.3
_HISTORY_BLOCKS = 600
_BLOCKS_PER_FIT = 5
_MIN_POWER = 1e-9
_FLUCTUATION = 4
"""How many times its expected power an echo can reach by chance."""
_OPENING_DB = 1.1
"""The gate opens when the bands exceed that power by this much on average, over two blocks."""
_HOLDING_DB = 0.4
_HOLD_BLOCKS = 40

_Powers = NDArray[np.float64]


class _RoomModel:
    """Predicts the echo's power in each band from the power that was played.

    The model is fitted to the last few seconds with multiplicative updates, which minimise the
    Itakura-Saito divergence. Loud and faint moments therefore count equally.
    """

    def __init__(self) -> None:
        self._weights = 0.05 * 0.9 ** _LAG_EDGES[:-1]
        self._band_gains = np.ones(_BANDS)
        self.noise = np.full(_BANDS, 100 * _MIN_POWER)
        self.has_echo = True
        """Whether the echo is clearly above the microphone's noise."""
        self._played = np.zeros((_HISTORY_BLOCKS, _BANDS, len(self._weights)))
        self._captured = np.zeros((_HISTORY_BLOCKS, _BANDS))
        self._max_ratios = np.zeros((_HISTORY_BLOCKS, 1))
        self._count = 0

    def predict_residual(self, played: _Powers) -> _Powers:
        """Return the power of the echo that the canceller is expected to leave in each band."""
        weights = self._weights.copy()
        weights[: weights.argmax() + _CANCELLED_LAGS + 1] *= _CANCELLED_POWER_GAIN
        residual: _Powers = played @ weights * self._band_gains
        return residual

    def learn(self, played: _Powers, captured: _Powers, *, has_speech: bool) -> None:
        """Add a block to the history. A block with a person's speech has little influence."""
        row = self._count % _HISTORY_BLOCKS
        self._played[row], self._captured[row] = played, captured
        self._max_ratios[row] = 1.5 if has_speech else 20
        self._count += 1
        if self._count % _BLOCKS_PER_FIT == 0:
            self._fit()

    def _fit(self) -> None:
        played = self._played[: self._count]
        for is_fitting_weights in (True, False):
            echo = played @ self._weights * self._band_gains
            scale = 1 / (echo + self.noise)
            ratios = np.minimum(
                self._captured[: self._count] * scale, self._max_ratios[: self._count]
            )
            if is_fitting_weights:
                scale *= self._band_gains
                actual, expected = np.tensordot([ratios * scale, scale], played, 2) + 1e-12
                self._weights = np.maximum(self._weights * actual / expected, 1e-9)
            else:
                self.has_echo = bool(echo.mean() > _FLUCTUATION * self.noise.mean())
                share = echo * scale + 1e-12
                self._band_gains *= np.sqrt(np.average(ratios, axis=0, weights=share))
                self._band_gains = self._band_gains.clip(1e-3, 1e3)
                self.noise *= np.average(ratios, axis=0, weights=scale)
                self.noise = np.maximum(self.noise, _MIN_POWER)


class ResidualEchoGate:
    """Decides, 10 ms at a time, whether echo-cancelled audio holds anything but leftover echo."""

    def __init__(self, block_samples: int) -> None:
        self._window = np.hanning(2 * block_samples) / block_samples
        self._previous = np.zeros((3, block_samples), np.float32)
        self._played = np.zeros((_LAG_EDGES[-1], _BANDS))
        self._room = _RoomModel()
        self._excess_db: deque[float] = deque(maxlen=2)
        self._open_blocks = 0

    @property
    def has_echo(self) -> bool:
        """Whether the microphone picks up what is played. With headphones, it does not."""
        return self._room.has_echo

    @property
    def has_speech(self) -> bool:
        """Whether a sound that is not echo has been heard in the last moment."""
        return self._open_blocks > 0

    def is_only_echo(
        self, captured: Samples, played: Samples, cleaned: Samples, *, is_adapting: bool
    ) -> bool:
        """Return whether the next block should be muted.

        `cleaned` is the canceller's output. While `is_adapting`, all sound is taken to be echo.
        """
        blocks = np.stack([captured, played, cleaned])
        spectra = np.fft.rfft(np.hstack([self._previous, blocks]) * self._window)
        self._previous = blocks
        # The window lasts 20 ms at any sample rate, so the bins are 50 Hz apart.
        bands = np.add.reduceat(np.abs(spectra) ** 2, _BAND_EDGES_HZ // 50, axis=1)[:, :-1]
        captured_power, played_power, cleaned_power = bands
        self._played = np.vstack([played_power, self._played[:-1]])
        if self._played.max() < 10 * _MIN_POWER:
            self._open_blocks = 0
            return False
        played_by_lag = np.add.reduceat(self._played, _LAG_EDGES[:-1]).T
        residual, noise = self._room.predict_residual(played_by_lag), self._room.noise
        ratios = cleaned_power / (_FLUCTUATION * (residual + noise))
        self._excess_db.append(10 * np.log10(np.maximum(ratios, 1)).mean())
        excess_db = sum(self._excess_db) / 2
        if not is_adapting and excess_db > (_HOLDING_DB if self.has_speech else _OPENING_DB):
            self._open_blocks = _HOLD_BLOCKS
        elif self.has_speech:
            self._open_blocks -= 1
        self._room.learn(played_by_lag, captured_power, has_speech=self.has_speech)
        return not self.has_speech and bool((residual > noise / 2).any())
