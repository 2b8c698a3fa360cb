"""Recordings with events planted at known times, from real speech."""

from functools import cache

import av
import numpy as np
import soundfile

from tests.support.sound import RATE
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.util.files import RESOURCES_DIR


@cache
def line(number):
    """Even ones are in one voice, odd ones in another. Cut to where it is within 34 dB."""
    sound = decode_audio(RESOURCES_DIR / f"audio/line-{number}.ogg")
    steps = np.sqrt((sound[: len(sound) // 40 * 40].reshape(-1, 40) ** 2).mean(axis=1))
    loud = np.flatnonzero(steps > steps.max() / 50)
    return 0.5 * sound[40 * loud[0] : 40 * (loud[-1] + 1)]


def planted(*steps, sound=line):
    """Each step is a channel, a line, and its gap after the end of all speech so far."""
    placed, end = [], 0.0
    for channel, what, gap in steps:
        start = round(end + gap, 3)
        placed.append((channel, start, start + len(sound(what)) / RATE))
        end = max(end, placed[-1][2])
    channels = np.zeros((round((end + 1) * RATE), 2), "float32")
    for (channel, start, _), (_, what, _) in zip(placed, steps, strict=True):
        at = round(start * RATE)
        channels[at : at + len(sound(what)), channel] += sound(what)
    return channels, placed


CALL = (
    (0, 0, 0.5), (1, 1, 0.6), (0, 2, 0.7), (1, 3, 2.6), (0, 4, -0.6),
    (1, 5, 1.9), (1, 7, 2.3), (0, 6, 0.3), (1, 9, -0.35), (0, 8, 2.1),
)  # fmt: skip


def write_call(path, steps=CALL):
    path.parent.mkdir(parents=True, exist_ok=True)
    channels, placed = planted(*steps)
    soundfile.write(path, channels, RATE)
    return placed


def encode(path, channels, codec):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=48_000, layout="stereo")
        frame = av.AudioFrame.from_ndarray(channels.reshape(1, -1), "flt", "stereo")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
