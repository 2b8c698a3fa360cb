"""The HTTP client that connectors use to reach an agent or its platform."""

import json
import math
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.transport import faults

if TYPE_CHECKING:
    from aiohttp import ClientResponse, ClientSession


class AgentHttpClient:
    """Makes the HTTP requests for one call, and raises CallFaultError for any that fail.

    Cookies are kept for the length of the call. Redirects are not followed, because that could
    send an API key to another server.
    """

    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._session: ClientSession | None = None

    @asynccontextmanager
    async def request(
        self, method: str, url: str, headers: Mapping[str, str] | None = None, **content: Any
    ) -> AsyncIterator["ClientResponse"]:
        """Send a request, and yield the successful response in an `async with` block.

        `content` is passed to aiohttp, so use `json=` or `data=` for the request's body.
        """
        import aiohttp

        host = faults.parse_host(url)
        self._session = self._session or aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=self._timeout_s, ceil_threshold=math.inf),
            # `unsafe` also keeps the cookies of a server that is addressed by its IP address.
            cookie_jar=aiohttp.CookieJar(unsafe=True),
            read_bufsize=faults.MAX_MESSAGE_BYTES // 2,
            trust_env=True,
        )
        try:
            async with self._session.request(
                method, url, headers=headers, allow_redirects=False, **content
            ) as response:
                if response.status >= 300:
                    body = await response.content.read(faults.MAX_QUOTED_CHARACTERS)
                    location = response.headers.get("Location", "").partition("?")[0]
                    detail = f"moved to {location}" if location else body.decode(errors="replace")
                    raise faults.http_status_error(host, response.status, detail, response.headers)
                yield response
        except TimeoutError as error:
            raise faults.timeout_error(host, self._timeout_s) from error
        except aiohttp.ClientConnectorError as error:
            raise faults.unreachable_error(host, error) from error
        except aiohttp.http_exceptions.LineTooLong as error:
            raise faults.too_large_error(host) from error
        except aiohttp.ClientError as error:
            raise faults.dropped_error(host, type(error).__name__) from error

    async def request_json(
        self, method: str, url: str, headers: Mapping[str, str] | None = None, body: Any = None
    ) -> Any:
        """Send `body` as JSON, and return the parsed JSON response, or {} if it is empty."""
        async with self.request(method, url, headers, json=body) as response:
            content = await read_body(response)
        with faults.catch_malformed("JSON", content):
            return json.loads(content or "{}")

    async def close(self) -> None:
        if self._session:
            await self._session.close()


async def read_body(response: "ClientResponse") -> bytes:
    """Return a response's whole body, or raise CallFaultError if it is too large."""
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > faults.MAX_MESSAGE_BYTES:
            raise faults.too_large_error(faults.parse_host(str(response.url)))
    return bytes(content)
