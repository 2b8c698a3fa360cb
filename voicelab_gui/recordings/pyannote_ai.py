"""Who spoke when, from pyannote.ai with the user's key."""

import asyncio
import os
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import quote

import aiohttp

from voicelab_gui.core.errors import InputError, RunFaultError, describe_error
from voicelab_gui.providers.keys import load_from_keyring
from voicelab_gui.recordings.analysis import SpeakerSegment
from voicelab_gui.recordings.segment_files import parse_pyannote_segments
from voicelab_gui.util.secrets import register_secrets

_VARIABLES = ("PYANNOTE_API_KEY", "PYANNOTEAI_API_KEY")
_LONGEST_JOB_S = 3600
_LONGEST_POLL_S = 10
_TRIES = 5


def require_api_key() -> str:
    load_from_keyring(_VARIABLES)
    register_secrets(_VARIABLES)
    for name in _VARIABLES:
        if key := os.environ.get(name, "").strip():
            return key
    raise InputError(f"pyannote.ai needs a key. Set {_VARIABLES[0]}, or use the local diarizer.")


async def diarize(track: Path, speakers: int | None) -> list[SpeakerSegment]:
    """Raises InputError, or RunFaultError if no other recording would fare better."""
    media = {"url": f"media://voicelab-{uuid.uuid4().hex}"}
    timeout = aiohttp.ClientTimeout(sock_connect=30, sock_read=120)
    try:
        async with (
            asyncio.timeout(_LONGEST_JOB_S),
            aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
        ):
            place = (await _ask(session, "POST", "media/input", media))["url"]
            with track.open("rb") as file:  # The place is signed, and must not get the key.
                kind = {"Content-Type": "application/octet-stream"}
                async with session.put(place, data=file, headers=kind) as stored:
                    if not stored.ok:
                        raise InputError(f"The upload to pyannote.ai gave error {stored.status}.")
            wanted = media | ({"numSpeakers": speakers} if speakers else {})
            job = await _ask(session, "POST", "diarize", wanted)
            address, wait = f"jobs/{quote(job['jobId'], safe='')}", 0.25
            while job.get("status") not in ("succeeded", "failed", "canceled"):
                await asyncio.sleep(wait := min(2 * wait, _LONGEST_POLL_S))
                job = await _ask(session, "GET", address)
    except (aiohttp.ClientError, TimeoutError, KeyError, TypeError, ValueError) as error:
        cause = describe_error(error).partition("?")[0]
        raise InputError(f"pyannote.ai gave no usable answer ({cause}). Try again.") from None
    if job["status"] != "succeeded":
        cause = (job.get("output") or {}).get("error") or "it gave no reason"
        raise InputError(f"The job at pyannote.ai ended as {job['status']}: {cause}.")
    return parse_pyannote_segments(job, "The answer of pyannote.ai")


async def _ask(session: aiohttp.ClientSession, method: str, path: str, body: Any = None) -> Any:
    base = os.environ.get("PYANNOTE_API_URL", "https://api.pyannote.ai/v1").rstrip("/")
    key = {"Authorization": f"Bearer {require_api_key()}"}
    for attempt in range(_TRIES):
        async with session.request(method, f"{base}/{path}", json=body, headers=key) as reply:
            if reply.ok:
                return await reply.json()
        if reply.status in (401, 403):
            raise RunFaultError(f"pyannote.ai refused the key. Check {_VARIABLES[0]}.")
        if reply.status == 402:
            raise RunFaultError("The pyannote.ai account has no credit left.")
        if reply.status != 429:
            break
        asked = reply.headers.get("Retry-After", "")
        await asyncio.sleep(min(int(asked), 300) if asked.isdecimal() else 2**attempt)
    raise InputError(f"pyannote.ai gave error {reply.status} for {path}. Try again later.")
