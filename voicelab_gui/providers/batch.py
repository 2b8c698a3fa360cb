"""Providers' batch interfaces: many requests at half price, answered within a day."""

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

# Within what both OpenAI and Anthropic take.
MAX_BATCH_REQUESTS = 50_000
MAX_BATCH_BYTES = 150 * 2**20
_LONGEST_ANTHROPIC_REPLY = 1024


@dataclass(frozen=True)
class BatchAnswer:
    text: str = ""
    usage: Usage | None = None
    error: str | None = None
    """Why the provider refused this one request."""


class BatchRefusedError(RunFaultError):
    """The provider will answer none of it, so it has to be sent again."""


class BatchBusyError(RunFaultError):
    """The provider did not answer this time, and may do the next."""


class BatchService(Protocol):
    """Both raise RunFaultError."""

    async def submit(self, requests: Mapping[str, ChatRequest]) -> str:
        """Returns the batch's id."""

    async def collect(self, batch_id: str) -> dict[str, BatchAnswer] | None:
        """None while it is going on. A request that ran out of time has no answer."""


def create_batch_service(judge: LanguageModel) -> BatchService:
    """Raises InputError."""
    provider = get_provider_name(judge.model) or ("openai" if judge.api_base else None)
    if provider not in _SERVICES:
        raise InputError(
            f"The judge, {judge.model}, has no batch interface that Voice Lab knows. "
            "Name an openai/ or anthropic/ model, or judge without a batch."
        )
    return _SERVICES[provider](judge)


class _Service:
    BASE: str

    def __init__(self, judge: LanguageModel) -> None:
        self._judge = judge
        self._model = judge.model.removeprefix(f"{get_provider_name(judge.model)}/")

    def _headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    def _settings(self) -> dict[str, Any]:
        temperature = self._judge.temperature
        return {"model": self._model} | (
            {} if temperature is None else {"temperature": temperature}
        )

    async def _ask(self, method: str, path: str, **content: Any) -> bytes:
        import httpx

        judge = self._judge
        key = resolve_api_key(judge) or require_key(judge.model, get_key_variables(judge)[0])
        base = (judge.api_base or self.BASE).rstrip("/").removesuffix("/v1")
        try:
            async with httpx.AsyncClient(timeout=judge.timeout_s) as client:
                response = await client.request(
                    method, f"{base}/v1/{path}", headers=self._headers(key), **content
                )
        except httpx.HTTPError as error:
            raise self._fault(describe_error(error), BatchBusyError) from error
        if not response.is_success:
            will_pass = response.status_code == 429 or response.is_server_error
            cause = f"HTTP {response.status_code}: {' '.join(response.text.split())}"
            raise self._fault(cause, BatchBusyError if will_pass else RunFaultError)
        return response.content

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._fault(f"its answer could not be read ({describe_error(error)})") from error

    def _fault(self, cause: str, kind: type[RunFaultError] = RunFaultError) -> RunFaultError:
        return kind(
            f"The batch interface of {self._judge.model} failed: {redact(cause)[:300]}. "
            "The calls are kept. Resume the run to try again, or with --no-batch to judge now."
        )

    def _usage(self, tokens_in: int, tokens_out: int) -> Usage:
        entry, cost = get_model_info(self._judge.model), 0.0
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
    BASE = "https://api.openai.com"
    _ENDPOINT = "/v1/chat/completions"

    async def submit(self, requests: Mapping[str, ChatRequest]) -> str:
        most = {"max_completion_tokens": self._judge.max_tokens} if self._judge.max_tokens else {}
        lines = (
            {
                "custom_id": name,
                "method": "POST",
                "url": self._ENDPOINT,
                "body": self._settings()
                | most
                | {"messages": list(request.messages)}
                | build_response_format(self._judge.model, request),
            }
            for name, request in requests.items()
        )
        file = "judge.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        with self._reading():
            stored = await self._ask(
                "POST", "files", data={"purpose": "batch"}, files={"file": file}
            )
            order = {"input_file_id": json.loads(stored)["id"], "endpoint": self._ENDPOINT}
            order["completion_window"] = "24h"
            return str(json.loads(await self._ask("POST", "batches", json=order))["id"])

    async def collect(self, batch_id: str) -> dict[str, BatchAnswer] | None:
        with self._reading():
            batch = json.loads(await self._ask("GET", f"batches/{quote(batch_id, safe='')}"))
            if batch["status"] == "failed":
                errors = (batch.get("errors") or {}).get("data") or [{}]
                raise self._fault(str(errors[0].get("message")), BatchRefusedError)
            if batch["status"] not in ("completed", "expired", "cancelled"):
                return None
            answers = {}
            for file in filter(None, (batch.get("output_file_id"), batch.get("error_file_id"))):
                for line in _lines(await self._ask("GET", f"files/{quote(file, safe='')}/content")):
                    if response := line.get("response"):
                        answers[line["custom_id"]] = self._answer(response["body"])
            return answers

    def _answer(self, body: Any) -> BatchAnswer:
        if error := body.get("error"):
            return BatchAnswer(error=str(error.get("message")))
        used = body.get("usage")
        usage = used and self._usage(used["prompt_tokens"], used["completion_tokens"])
        text = body["choices"][0]["message"]["content"] or ""
        return BatchAnswer(text, usage or Usage(role="judge", model=self._judge.model))


class _Anthropic(_Service):
    BASE = "https://api.anthropic.com"

    def _headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key, "anthropic-version": "2023-06-01"}

    async def submit(self, requests: Mapping[str, ChatRequest]) -> str:
        listing = [
            {"custom_id": name, "params": self._params(each)} for name, each in requests.items()
        ]
        with self._reading():
            batch = await self._ask("POST", "messages/batches", json={"requests": listing})
            return str(json.loads(batch)["id"])

    async def collect(self, batch_id: str) -> dict[str, BatchAnswer] | None:
        path = f"messages/batches/{quote(batch_id, safe='')}"
        with self._reading():
            if json.loads(await self._ask("GET", path))["processing_status"] != "ended":
                return None
            results = {
                line["custom_id"]: line["result"]
                for line in _lines(await self._ask("GET", f"{path}/results"))
            }
            return {
                name: self._answer(result)
                for name, result in results.items()
                if result["type"] in ("succeeded", "errored")
            }

    def _params(self, request: ChatRequest) -> dict[str, Any]:
        system = "\n\n".join(m["content"] for m in request.messages if m["role"] == "system")
        return self._settings() | {
            "max_tokens": self._judge.max_tokens or _LONGEST_ANTHROPIC_REPLY,
            "messages": [each for each in request.messages if each["role"] != "system"],
            **({"system": system} if system else {}),
        }

    def _answer(self, result: Any) -> BatchAnswer:
        if result["type"] == "errored":
            return BatchAnswer(error=str(result["error"]["error"]["message"]))
        message, used = result["message"], result["message"]["usage"]
        text = "".join(block["text"] for block in message["content"] if block["type"] == "text")
        return BatchAnswer(text, self._usage(used["input_tokens"], used["output_tokens"]))


def _lines(content: bytes) -> Iterator[Any]:
    return (json.loads(line) for line in content.splitlines() if line.strip())


_SERVICES: dict[str | None, type[_OpenAi | _Anthropic]] = {
    "openai": _OpenAi,
    "anthropic": _Anthropic,
}
