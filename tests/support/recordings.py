"""Builds recordings from speech clips, with gaps and overlaps at known times."""

from functools import cache

import av
import numpy as np
import soundfile

from tests.support.sound import RATE
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.util.files import RESOURCES_DIR


@cache
def line(number):
    """Return the samples of a bundled speech clip. Even and odd numbers have different voices.

    Audio at either end that is more than 34 dB below the loudest part is trimmed.
    """
    samples = decode_audio(RESOURCES_DIR / f"audio/line-{number}.ogg")
    levels = np.sqrt((samples[: len(samples) // 40 * 40].reshape(-1, 40) ** 2).mean(axis=1))
    loud = np.flatnonzero(levels > levels.max() / 50)
    return 0.5 * samples[40 * loud[0] : 40 * (loud[-1] + 1)]


def planted(*steps, load_clip=line):
    """Return stereo samples, and the channel, start and end of each clip in them.

    Each step is a channel, a clip number, and the gap in seconds since all earlier speech ended.
    A negative gap makes an overlap.
    """
    placed, end = [], 0.0
    for channel, number, gap in steps:
        start = round(end + gap, 3)
        placed.append((channel, start, start + len(load_clip(number)) / RATE))
        end = max(end, placed[-1][2])
    channels = np.zeros((round((end + 1) * RATE), 2), "float32")
    for (channel, start, _), (_, number, _) in zip(placed, steps, strict=True):
        at = round(start * RATE)
        channels[at : at + len(load_clip(number)), channel] += load_clip(number)
    return channels, placed


CALL = (
    (0, 0, 0.5), (1, 1, 0.6), (0, 2, 0.7), (1, 3, 2.6), (0, 4, -0.6),
    (1, 5, 1.9), (1, 7, 2.3), (0, 6, 0.3), (1, 9, -0.35), (0, 8, 2.1),
)  # fmt: skip


# The start and end of each turn in EVA's demo call, model-labelled from the words. The agent speaks
# first, and the two sides alternate. The trace that comes with the audio is of a different call.
EVA_DEMO_TURNS = [
    (0, 1.7), (3.6, 5.9), (9.6, 13.2), (16.5, 21.9), (27.6, 35.7), (38.8, 48.7), (50.3, 58),
    (61.5, 66.7), (75.2, 109), (112.9, 125), (131.2, 160.4), (163.5, 177.6), (187.2, 222.8),
    (225.9, 234.3), (253.2, 284.8), (288.6, 290.6),
]  # fmt: skip


def write_call(path, steps=CALL):
    """Write a stereo recording, and return the channel, start and end of each clip in it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    channels, placed = planted(*steps)
    soundfile.write(path, channels, RATE)
    return placed


def encode(path, channels, codec):
    """Write stereo samples to a file with an FFmpeg codec."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=48_000, layout="stereo")
        frame = av.AudioFrame.from_ndarray(channels.reshape(1, -1), "flt", "stereo")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
