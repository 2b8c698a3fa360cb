"""One call's HTTP requests. No redirect is followed, since a key would go with it."""

import json
import math
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.transport import faults

if TYPE_CHECKING:
    from aiohttp import ClientResponse, ClientSession


class AgentHttpClient:
    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._session: ClientSession | None = None

    @asynccontextmanager
    async def request(
        self, method: str, url: str, headers: Mapping[str, str] | None = None, **content: Any
    ) -> AsyncIterator["ClientResponse"]:
        import aiohttp

        where, patience = faults.parse_host(url), self._timeout_s
        self._session = self._session or aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=patience, ceil_threshold=math.inf),
            cookie_jar=aiohttp.CookieJar(
                unsafe=True
            ),  # Kept for a server at a bare IP address too.
            read_bufsize=faults.MAX_MESSAGE_BYTES // 2,
            trust_env=True,
        )
        try:
            async with self._session.request(
                method, url, headers=headers, allow_redirects=False, **content
            ) as response:
                if response.status >= 300:
                    body = (await response.content.read(faults.MAX_QUOTED_CHARACTERS)).decode(
                        errors="replace"
                    )
                    moved = response.headers.get("Location", "").partition("?")[0]
                    said = f"moved to {moved}" if moved else body
                    raise faults.http_status_error(where, response.status, said, response.headers)
                yield response
        except TimeoutError as error:
            raise faults.timeout_error(where, patience) from error
        except aiohttp.ClientConnectorError as error:
            raise faults.unreachable_error(where, error) from error
        except aiohttp.http_exceptions.LineTooLong as error:
            raise faults.too_large_error(where) from error
        except aiohttp.ClientError as error:
            raise faults.dropped_error(where, type(error).__name__) from error

    async def request_json(
        self, method: str, url: str, headers: Mapping[str, str] | None = None, body: Any = None
    ) -> Any:
        async with self.request(method, url, headers, json=body) as response:
            content = await read_body(response)
        with faults.catch_malformed("JSON", content):
            return json.loads(content or "{}")

    async def close(self) -> None:
        if self._session:
            await self._session.close()


async def read_body(response: "ClientResponse") -> bytes:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > faults.MAX_MESSAGE_BYTES:
            raise faults.too_large_error(faults.parse_host(str(response.url)))
    return bytes(content)
