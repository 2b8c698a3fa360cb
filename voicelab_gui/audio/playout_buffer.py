"""Schedules incoming audio at the time when a listener would have heard it."""

from collections import deque

from voicelab_gui.audio.frames import FRAME_SAMPLES, Samples, silence


class PlayoutBuffer:
    """A queue that turns audio arriving in bursts into a steady stream of frames.

    Gaps are filled with silence. Positions are counted in samples from the start of the call.
    """

    def __init__(self) -> None:
        self._chunks: deque[tuple[int, Samples]] = deque()
        self.position = 0
        """The position at which the next frame begins."""
        self.end = 0
        """The position at which the queued audio ends."""

    def add(self, samples: Samples, now: int) -> None:
        """Queue audio to play from sample number `now`, or after the audio already queued."""
        start = max(now, self.end, self.position)
        self._chunks.append((start, samples))
        self.end = start + len(samples)

    def clear(self, now: int) -> None:
        """Drop the queued audio that would have played after sample number `now` of the call."""
        self._chunks = deque(
            (start, samples[: now - start]) for start, samples in self._chunks if start < now
        )
        self.end = min(self.end, now)

    def next_frame(self) -> Samples:
        frame = silence(FRAME_SAMPLES)
        first, last = self.position, self.position + FRAME_SAMPLES
        while self._chunks and self._chunks[0][0] < last:
            start, samples = self._chunks[0]
            part = samples[max(0, first - start) : last - start]
            offset = max(0, start - first)
            frame[offset : offset + len(part)] = part
            if start + len(samples) > last:
                break
            self._chunks.popleft()
        self.position = last
        return frame
