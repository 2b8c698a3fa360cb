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


def error_rates(cases: list[dict]) -> dict:
    """Return the diarization error rates of Voice Lab and of a baseline, over all the cases.

    The baseline gives all of the true speech to one speaker. Voice Lab's rate is also given in its
    three parts: missed speech, false speech and speech with the wrong speaker.
    """
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.diarization import DiarizationErrorRate

    def annotation(rows: list) -> Annotation:
        result = Annotation()
        for number, (speaker, start, end) in enumerate(rows):
            result[Segment(start, end), number] = speaker
        return result.support()

    voice_lab, baseline = (DiarizationErrorRate(collar=0, skip_overlap=False) for _ in range(2))
    confused_by_case = []
    for case in cases:
        truth, whole = annotation(case["truth"]), Timeline([Segment(0, case["duration"])])
        parts = voice_lab(truth, annotation(case["found"]), uem=whole, detailed=True)
        confused_by_case.append(parts["confusion"] / parts["total"])
        baseline(truth, annotation([("one", *row[1:]) for row in case["truth"]]), uem=whole)
    return {
        "error": abs(voice_lab),
        "baseline": abs(baseline),
        "missed": voice_lab["missed detection"] / voice_lab["total"],
        "false": voice_lab["false alarm"] / voice_lab["total"],
        "confused": voice_lab["confusion"] / voice_lab["total"],
        "confused_by_case": confused_by_case,
    }


if __name__ == "__main__":
    tool = {"silero": silero, "error_rates": error_rates}[sys.argv[1]]
    print(json.dumps(tool(json.load(sys.stdin))))
