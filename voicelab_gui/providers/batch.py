"""Clients for providers' batch APIs, which answer many requests within a day at half price."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import quote

from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.core.errors import InputError, RunFaultError, describe_error
from voicelab_gui.core.events import Usage
from voicelab_gui.providers.base import ChatRequest
from voicelab_gui.providers.keys import get_key_variables, require_key, resolve_api_key
from voicelab_gui.providers.model_info import get_model_info, get_provider_name
from voicelab_gui.providers.structured_output import build_response_format
from voicelab_gui.util.secrets import redact

# A batch of this size is within the limits of both OpenAI and Anthropic.
MAX_BATCH_REQUESTS = 50_000
MAX_BATCH_BYTES = 150 * 2**20
_DEFAULT_ANTHROPIC_MAX_TOKENS = 1024


@dataclass(frozen=True)
class BatchAnswer:
    """The provider's answer to one request in a batch."""

    text: str = ""
    usage: Usage | None = None
    error: str | None = None
    """The provider's reason, if it refused this request."""


class BatchRefusedError(RunFaultError):
    """Raised when the provider rejects a whole batch, which then has to be submitted again."""


class BatchBusyError(RunFaultError):
    """Raised when the provider's batch API is unavailable for now, so a later attempt may work."""


class BatchService(Protocol):
    """A provider's batch API. Get one from `create_batch_service`.

    Example:
        batch_id = await service.submit({"first": request})
        while (answers := await service.collect(batch_id)) is None:
            await asyncio.sleep(60)
    """

    async def submit(self, requests: Mapping[str, ChatRequest]) -> str:
        """Send a batch of requests to the provider.

        Args:
            requests: The requests, each under an id that its answer will have too.

        Returns:
            The batch's id, to pass to `collect`.

        Raises:
            RunFaultError: The batch could not be submitted.
        """

    async def collect(self, batch_id: str) -> dict[str, BatchAnswer] | None:
        """Fetch the answers to a batch, if the provider has finished it.

        Args:
            batch_id: The id that `submit` returned.

        Returns:
            The answers by request id, or None while the batch is still running. A request that
            expired has no answer.

        Raises:
            RunFaultError: The batch was rejected, or its answers could not be fetched.
        """


def create_batch_service(judge: LanguageModel) -> BatchService:
    """Return the batch API of the judge's provider. Raises InputError if none is supported."""
    provider = get_provider_name(judge.model) or ("openai" if judge.api_base else None)
    if provider not in _SERVICES:
        raise InputError(
            f"Voice Lab cannot send a batch to the judge, {judge.model}, "
            "because it supports only OpenAI's and Anthropic's batch APIs. "
            "Choose an openai/ or anthropic/ model, or run without batch judging."
        )
    return _SERVICES[provider](judge)


class _Service:
    """The HTTP requests, error handling and pricing that the providers' batch APIs share."""

    DEFAULT_API_BASE: str

    def __init__(self, judge: LanguageModel) -> None:
        self._judge = judge
        self._model = judge.model.removeprefix(f"{get_provider_name(judge.model)}/")

    def _build_headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def _build_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"model": self._model}
        if self._judge.temperature is not None:
            settings["temperature"] = self._judge.temperature
        return settings

    async def _send(self, method: str, path: str, **content: Any) -> bytes:
        import httpx

        judge = self._judge
        key = resolve_api_key(judge) or require_key(judge.model, get_key_variables(judge)[0])
        base = (judge.api_base or self.DEFAULT_API_BASE).rstrip("/").removesuffix("/v1")
        try:
            async with httpx.AsyncClient(timeout=judge.timeout_s) as client:
                response = await client.request(
                    method, f"{base}/v1/{path}", headers=self._build_headers(key), **content
                )
        except httpx.HTTPError as error:
            raise self._make_error(describe_error(error), BatchBusyError) from error
        if not response.is_success:
            is_temporary = response.status_code == 429 or response.is_server_error
            cause = f"HTTP {response.status_code}: {' '.join(response.text.split())}"
            raise self._make_error(cause, BatchBusyError if is_temporary else RunFaultError)
        return response.content

    @contextmanager
    def _translate_parse_errors(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._make_error(
                f"the response could not be read ({describe_error(error)})"
            ) from error

    def _make_error(self, cause: str, kind: type[RunFaultError] = RunFaultError) -> RunFaultError:
        return kind(
            f"The batch request to {self._judge.model} failed: {redact(cause)[:300]}. The calls "
            "are saved. Resume the run to try again, or resume it with --no-batch to judge now."
        )

    def _price_usage(self, tokens_in: int, tokens_out: int) -> Usage:
        """Price a request at the model's batch price, or else at half of its usual price."""
        entry = get_model_info(self._judge.model)
        cost = 0.0
        for name, tokens in (("input", tokens_in), ("output", tokens_out)):
            price = f"{name}_cost_per_token"
            cost += tokens * entry.get(f"{price}_batches", entry.get(price, 0) / 2)
        return Usage(
            role="judge",
            model=self._judge.model,
            input_tokens=tokens_in,
            output_tokens=tokens_out,
            cost_usd=cost if "input_cost_per_token" in entry else None,
        )


class _OpenAi(_Service):
    """OpenAI's Batch API, which takes the requests as an uploaded JSON Lines file."""

    DEFAULT_API_BASE = "https://api.openai.com"
    _ENDPOINT = "/v1/chat/completions"

    async def submit(self, requests: Mapping[str, ChatRequest]) -> str:
        settings = self._build_settings()
        if self._judge.max_tokens:
            settings["max_completion_tokens"] = self._judge.max_tokens
        lines = (
            {
                "custom_id": name,
                "method": "POST",
                "url": self._ENDPOINT,
                "body": settings
                | {"messages": list(request.messages)}
                | build_response_format(self._judge.model, request),
            }
            for name, request in requests.items()
        )
        file = "judge.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        with self._translate_parse_errors():
            upload = await self._send(
                "POST", "files", data={"purpose": "batch"}, files={"file": file}
            )
            batch_request = {"input_file_id": json.loads(upload)["id"], "endpoint": self._ENDPOINT}
            batch_request["completion_window"] = "24h"
            return str(json.loads(await self._send("POST", "batches", json=batch_request))["id"])

    async def collect(self, batch_id: str) -> dict[str, BatchAnswer] | None:
        with self._translate_parse_errors():
            batch = json.loads(await self._send("GET", f"batches/{quote(batch_id, safe='')}"))
            if batch["status"] == "failed":
                errors = (batch.get("errors") or {}).get("data") or [{}]
                raise self._make_error(str(errors[0].get("message")), BatchRefusedError)
            if batch["status"] not in ("completed", "expired", "cancelled"):
                return None
            answers = {}
            for file in filter(None, (batch.get("output_file_id"), batch.get("error_file_id"))):
                for line in _parse_json_lines(
                    await self._send("GET", f"files/{quote(file, safe='')}/content")
                ):
                    if response := line.get("response"):
                        answers[line["custom_id"]] = self._parse_answer(response["body"])
            return answers

    def _parse_answer(self, body: Any) -> BatchAnswer:
        if error := body.get("error"):
            return BatchAnswer(error=str(error.get("message")))
        tokens = body.get("usage")
        usage = tokens and self._price_usage(tokens["prompt_tokens"], tokens["completion_tokens"])
        text = body["choices"][0]["message"]["content"] or ""
        return BatchAnswer(text, usage or Usage(role="judge", model=self._judge.model))


class _Anthropic(_Service):
    """Anthropic's Message Batches API."""

    DEFAULT_API_BASE = "https://api.anthropic.com"

    def _build_headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key, "anthropic-version": "2023-06-01"}

    async def submit(self, requests: Mapping[str, ChatRequest]) -> str:
        entries = [
            {"custom_id": name, "params": self._build_params(request)}
            for name, request in requests.items()
        ]
        with self._translate_parse_errors():
            batch = await self._send("POST", "messages/batches", json={"requests": entries})
            return str(json.loads(batch)["id"])

    async def collect(self, batch_id: str) -> dict[str, BatchAnswer] | None:
        path = f"messages/batches/{quote(batch_id, safe='')}"
        with self._translate_parse_errors():
            if json.loads(await self._send("GET", path))["processing_status"] != "ended":
                return None
            results = {
                line["custom_id"]: line["result"]
                for line in _parse_json_lines(await self._send("GET", f"{path}/results"))
            }
            return {
                name: self._parse_answer(result)
                for name, result in results.items()
                if result["type"] in ("succeeded", "errored")
            }

    def _build_params(self, request: ChatRequest) -> dict[str, Any]:
        system = "\n\n".join(
            message["content"] for message in request.messages if message["role"] == "system"
        )
        return self._build_settings() | {
            "max_tokens": self._judge.max_tokens or _DEFAULT_ANTHROPIC_MAX_TOKENS,
            "messages": [message for message in request.messages if message["role"] != "system"],
            **({"system": system} if system else {}),
        }

    def _parse_answer(self, result: Any) -> BatchAnswer:
        if result["type"] == "errored":
            return BatchAnswer(error=str(result["error"]["error"]["message"]))
        message = result["message"]
        tokens = message["usage"]
        text = "".join(block["text"] for block in message["content"] if block["type"] == "text")
        return BatchAnswer(text, self._price_usage(tokens["input_tokens"], tokens["output_tokens"]))


def _parse_json_lines(content: bytes) -> Iterator[Any]:
    return (json.loads(line) for line in content.splitlines() if line.strip())


_SERVICES: dict[str | None, type[_OpenAi | _Anthropic]] = {
    "openai": _OpenAi,
    "anthropic": _Anthropic,
}
