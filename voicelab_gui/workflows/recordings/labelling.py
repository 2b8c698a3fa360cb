"""The audio judge hears each finding, and says whether it is natural."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from voicelab_gui.audio.frames import SAMPLE_RATE
from voicelab_gui.audio.media import read_mix
from voicelab_gui.core.errors import CallFaultError, RunFaultError
from voicelab_gui.core.threads import cancel_and_wait
from voicelab_gui.providers.judge_reply import find_answer
from voicelab_gui.providers.listening import Listener
from voicelab_gui.recordings.analysis import Analysis, Finding

_AT_ONCE = 4
_LONGEST_CLIP_S = 120
_VERDICTS = '"natural" if a good conversation could have it, or "unnatural" if it is a fault'
_WHAT = {
    "slow_response": "there is silence before the other speaker answers",
    "pause": "one speaker is silent, and then goes on",
    "overlap": "two people speak at once",
    "repetition": "a speaker repeats some words",
}


async def heard_findings(
    analysis: Analysis,
    tracks: Sequence[Path],
    listener: Listener,
    model: str,
    on_progress: Callable[[float], None],
) -> list[Finding]:
    """One that it cannot be asked about has no label. Raises RunFaultError."""
    places = asyncio.Semaphore(_AT_ONCE)

    async def hear(finding: Finding) -> Finding:
        start, end = analysis.window(finding)
        question = (
            f"From {finding.start - start:.1f} s to {finding.end - start:.1f} s of this clip, "
            f"{_WHAT[finding.kind]}. Is that natural?"
        )
        async with places:
            seconds = min(end - start, _LONGEST_CLIP_S)
            clip = read_mix(tracks, round(start * SAMPLE_RATE), round(seconds * SAMPLE_RATE))
            try:
                reply = await listener.judge(clip, question, _VERDICTS)
            except RunFaultError:
                raise
            except CallFaultError as error:
                reply, reason = "", str(error)
            else:
                reason = "The model's reply held no label."
        answer = find_answer(reply, "verdict") or {}
        label: str | None = str(answer.get("verdict")).strip().lower()
        if label in ("natural", "unnatural"):
            reason = str(answer.get("reason") or "The model gave no reason.")
        else:
            label = None
        changes = {"label": label, "reason": reason, "labelled_by": model, "reply": reply}
        return finding.model_copy(update=changes)

    tasks, found = [asyncio.ensure_future(hear(each)) for each in analysis.findings], []
    try:
        for task in tasks:
            found.append(await task)
            on_progress(len(found) / len(tasks))
    finally:
        await cancel_and_wait(*tasks)
    return found
