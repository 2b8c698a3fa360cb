"""Other people's tools, for recordings.py. They need PyTorch, so they run in .venv-peers."""

import json
import sys
import time


def silero(path: str) -> list[float]:
    """Seconds for each channel, with the model loaded and the file read beforehand."""
    import soundfile
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    model, times = load_silero_vad(), []
    for channel in soundfile.read(path, dtype="float32")[0].T:
        sound, began = torch.from_numpy(channel.copy()), time.perf_counter()
        get_speech_timestamps(sound, model)
        times.append(time.perf_counter() - began)
    return times


def error_rates(cases: list[dict]) -> list[float]:
    """Over all the cases: of what was found, and of the true speech called one speaker's."""
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.diarization import DiarizationErrorRate

    def annotation(rows: list) -> Annotation:
        made = Annotation()
        for number, (speaker, start, end) in enumerate(rows):
            made[Segment(start, end), number] = speaker
        return made.support()

    ours, baseline = (DiarizationErrorRate(collar=0, skip_overlap=False) for _ in range(2))
    for case in cases:
        truth, whole = annotation(case["truth"]), Timeline([Segment(0, case["duration"])])
        ours(truth, annotation(case["found"]), uem=whole)
        baseline(truth, annotation([("one", *row[1:]) for row in case["truth"]]), uem=whole)
    return [abs(ours), abs(baseline)]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](json.load(sys.stdin))))
