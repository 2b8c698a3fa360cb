"""Runs the third-party tools that recordings.py is compared with.

They need PyTorch, so this script runs in .venv-peers.
"""

import json
import sys
import time


def silero(path: str) -> list[float]:
    """Return the seconds that Silero VAD takes on each channel, excluding loading time."""
    import soundfile
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    model, times = load_silero_vad(), []
    for channel in soundfile.read(path, dtype="float32")[0].T:
        audio, began = torch.from_numpy(channel.copy()), time.perf_counter()
        get_speech_timestamps(audio, model)
        times.append(time.perf_counter() - began)
    return times


def error_rates(cases: list[dict]) -> list[float]:
    """Return the diarization error rates of Voice Lab and of a baseline, over all the cases.

    The baseline gives all of the true speech to one speaker.
    """
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.diarization import DiarizationErrorRate

    def annotation(rows: list) -> Annotation:
        result = Annotation()
        for number, (speaker, start, end) in enumerate(rows):
            result[Segment(start, end), number] = speaker
        return result.support()

    voice_lab, baseline = (DiarizationErrorRate(collar=0, skip_overlap=False) for _ in range(2))
    for case in cases:
        truth, whole = annotation(case["truth"]), Timeline([Segment(0, case["duration"])])
        voice_lab(truth, annotation(case["found"]), uem=whole)
        baseline(truth, annotation([("one", *row[1:]) for row in case["truth"]]), uem=whole)
    return [abs(voice_lab), abs(baseline)]


if __name__ == "__main__":
    tool = {"silero": silero, "error_rates": error_rates}[sys.argv[1]]
    print(json.dumps(tool(json.load(sys.stdin))))
