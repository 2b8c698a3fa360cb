"""Asks the pyannote.ai service who spoke when in a recording, using the user's API key."""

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

_KEY_VARIABLES = ("PYANNOTE_API_KEY", "PYANNOTEAI_API_KEY")
_JOB_TIMEOUT_S = 3600
_MAX_POLL_INTERVAL_S = 10
_MAX_ATTEMPTS = 5


def require_api_key() -> str:
    """Return the pyannote.ai API key. Raises InputError if no key is set."""
    load_from_keyring(_KEY_VARIABLES)
    register_secrets(_KEY_VARIABLES)
    for name in _KEY_VARIABLES:
        if key := os.environ.get(name, "").strip():
            return key
    raise InputError(
        f"pyannote.ai needs an API key. Set {_KEY_VARIABLES[0]}, or use the local diarizer."
    )


async def diarize(track: Path, speakers: int | None) -> list[SpeakerSegment]:
    """Upload a mono audio file to pyannote.ai, and return the speaker segments that it finds.

    `speakers` is the number of speakers, if known. Raises InputError if this recording fails, and
    RunFaultError if every recording would fail, as when the key is refused.
    """
    media = {"url": f"media://voicelab-{uuid.uuid4().hex}"}
    timeout = aiohttp.ClientTimeout(sock_connect=30, sock_read=120)
    try:
        async with (
            asyncio.timeout(_JOB_TIMEOUT_S),
            aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
        ):
            upload_url = (await _request(session, "POST", "media/input", media))["url"]
            # The upload URL is pre-signed, so the API key must not be sent to it.
            with track.open("rb") as file:
                headers = {"Content-Type": "application/octet-stream"}
                async with session.put(upload_url, data=file, headers=headers) as upload:
                    if not upload.ok:
                        raise InputError(
                            f"The upload to pyannote.ai failed with HTTP status {upload.status}."
                        )
            job_request = media | ({"numSpeakers": speakers} if speakers else {})
            job = await _request(session, "POST", "diarize", job_request)
            job_path = f"jobs/{quote(job['jobId'], safe='')}"
            interval = 0.25
            while job.get("status") not in ("succeeded", "failed", "canceled"):
                interval = min(2 * interval, _MAX_POLL_INTERVAL_S)
                await asyncio.sleep(interval)
                job = await _request(session, "GET", job_path)
    except (aiohttp.ClientError, TimeoutError, KeyError, TypeError, ValueError) as error:
        cause = describe_error(error).partition("?")[0]
        raise InputError(f"pyannote.ai gave no usable answer ({cause}). Try again.") from None
    if job["status"] != "succeeded":
        cause = (job.get("output") or {}).get("error") or "no reason was given"
        raise InputError(f"The pyannote.ai job did not succeed ({job['status']}): {cause}.")
    return parse_pyannote_segments(job, "The reply from pyannote.ai")


async def _request(session: aiohttp.ClientSession, method: str, path: str, body: Any = None) -> Any:
    """Send a request to the pyannote.ai API and return its JSON, retrying when rate-limited."""
    base_url = os.environ.get("PYANNOTE_API_URL", "https://api.pyannote.ai/v1").rstrip("/")
    headers = {"Authorization": f"Bearer {require_api_key()}"}
    for attempt in range(_MAX_ATTEMPTS):
        async with session.request(
            method, f"{base_url}/{path}", json=body, headers=headers
        ) as reply:
            if reply.ok:
                return await reply.json()
        if reply.status in (401, 403):
            raise RunFaultError(f"pyannote.ai refused the key. Check {_KEY_VARIABLES[0]}.")
        if reply.status == 402:
            raise RunFaultError("The pyannote.ai account has no credit left.")
        if reply.status != 429:
            break
        retry_after = reply.headers.get("Retry-After", "")
        await asyncio.sleep(min(int(retry_after), 300) if retry_after.isdecimal() else 2**attempt)
    raise InputError(
        f"pyannote.ai returned HTTP status {reply.status} for {path}. Try again later."
    )
