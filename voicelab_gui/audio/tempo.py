"""Changes the speed of speech without changing its pitch."""

import av
import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence


class TempoChanger:
    """A streaming filter that speeds audio up or slows it down without changing its pitch."""

    def __init__(self, speed: float) -> None:
        self._graph = graph = av.filter.Graph()
        source = graph.add_abuffer(sample_rate=SAMPLE_RATE, format="flt", layout="mono")
        graph.link_nodes(
            source, graph.add("atempo", str(speed)), graph.add("abuffersink")
        ).configure()

    def __call__(self, samples: Samples) -> Samples:
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = SAMPLE_RATE
        self._graph.push(frame)
        parts = [silence(0)]
        while True:
            try:
                parts.append(self._graph.pull().to_ndarray()[0])
            except BlockingIOError:
                return np.concatenate(parts)
