"""Runs the embedded language model with llama.cpp."""

import asyncio
import secrets
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import xllamacpp

from voicelab_gui.config.models.providers import EMBEDDED_PREFIX, LanguageModel
from voicelab_gui.core.errors import CallFaultError, InputError
from voicelab_gui.core.events import Usage
from voicelab_gui.providers.base import ChatReply, ChatRequest, OnProgress, OnText, UsageMeter
from voicelab_gui.providers.local import llama_weights, tool_calling
from voicelab_gui.providers.local.catalogue import MODEL_SOURCES
from voicelab_gui.providers.local.download import download_model
from voicelab_gui.providers.local.runtime import get_inference_thread_count, load_once
from voicelab_gui.providers.prompts import PromptRenderer

CONTEXT_TOKENS = 8192
# Small models go off topic at higher temperatures, and do not stop without a token limit.
_DEFAULT_TEMPERATURE = 0.3
_DEFAULT_MAX_TOKENS = 200


class LocalChat:
    """An embedded language model. Creating one downloads and loads the model if necessary."""

    def __init__(
        self, settings: LanguageModel, on_progress: OnProgress, prompts: PromptRenderer
    ) -> None:
        self._settings = settings
        self._prompts = prompts
        name = settings.model
        self._model = load_once(
            name, lambda: _find_weights(name, on_progress), _start_server, on_progress
        )

    async def reply(
        self, request: ChatRequest, meter: UsageMeter, on_text: OnText | None = None
    ) -> ChatReply:
        if not request.tools:
            return ChatReply(await self._generate(request, meter, on_text))
        # First force a tool call, and keep it only if the caller really gave its arguments.
        if request.messages[-1]["role"] == "user":
            line = await self._generate(
                tool_calling.build_script_request(request, self._prompts, "Agent uses:"),
                meter,
                None,
            )
            if call := tool_calling.parse_grounded_tool_call(line, request):
                return ChatReply("", [call])
        parser = tool_calling.ScriptLineParser(request, on_text)
        await self._generate(
            tool_calling.build_script_request(request, self._prompts), meter, parser.feed
        )
        return parser.reply()

    async def _generate(
        self, request: ChatRequest, meter: UsageMeter, on_text: OnText | None
    ) -> str:
        loop = asyncio.get_running_loop()
        body = self._build_body(request)
        chunks: list[dict[str, Any]] = []

        def generate(server: Any, abandoned: threading.Event) -> None:
            def deliver(text: str) -> None:
                if on_text and not abandoned.is_set():
                    on_text(text)

            def on_chunk(chunk: dict[str, Any]) -> bool:
                chunks.append(chunk)
                if (text := _get_chunk_text(chunk)) and not abandoned.is_set():
                    loop.call_soon_threadsafe(deliver, text)
                return abandoned.is_set()

            server.handle_chat_completions(body, on_chunk)

        await self._model.run(generate, meter)
        if error := chunks[-1].get("error"):
            raise CallFaultError(f"{self._settings.model} could not answer: {error['message']}")
        tokens = chunks[-1].get("usage", {})
        meter.on_usage(
            Usage(
                role=meter.role,
                model=self._settings.model,
                input_tokens=tokens.get("prompt_tokens"),
                output_tokens=tokens.get("completion_tokens"),
                cost_usd=0,
            )
        )
        return "".join(map(_get_chunk_text, chunks))

    def _build_body(self, request: ChatRequest) -> dict[str, Any]:
        temperature = self._settings.temperature
        body = {
            "messages": list(request.messages),
            "stream": True,
            "stream_options": {"include_usage": True},
            "temperature": _DEFAULT_TEMPERATURE if temperature is None else temperature,
            "min_p": 0.1,
            "max_tokens": self._settings.max_tokens or _DEFAULT_MAX_TOKENS,
            "stop": ["\n"] if request.one_line else [],
            "seed": -1 if request.seed is None else request.seed,
        }
        if request.reply_schema:
            schema = {"name": "reply", "schema": request.reply_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body


def _get_chunk_text(chunk: dict[str, Any]) -> str:
    return "".join(choice["delta"].get("content") or "" for choice in chunk.get("choices", []))


def _find_weights(name: str, on_progress: OnProgress) -> Path:
    """Return the GGUF file for a built-in model, a local path, or a file on Hugging Face."""
    if source := MODEL_SOURCES.get(name):
        convert: Callable[[Path, Path], None] = partial(
            llama_weights.convert, quantisation=source.quantisation
        )
        files = llama_weights.FILES
        return (
            download_model(name, source.repository, source.revision, files, on_progress, convert)
            / "model.gguf"
        )
    location = name.removeprefix(EMBEDDED_PREFIX)
    if (path := Path(location).expanduser()).is_file():
        return path
    parts = location.split("/", 2)
    if len(parts) < 3 or parts[0] in ("", ".", "..", "~") or Path(parts[0]).exists():
        raise InputError(
            f"There is no file {path}. Write local/PATH.gguf for a file on this machine, or "
            "local/OWNER/REPO/FILE.gguf for a file on Hugging Face."
        )
    return download_model(name, "/".join(parts[:2]), "main", parts[2:], on_progress) / path.name


def _start_server(weights: Path) -> Any:
    options = xllamacpp.CommonParams()
    options.model.path = str(weights)
    options.n_ctx = CONTEXT_TOKENS
    options.n_parallel = 1
    # The caller, agent and judge take turns, and this cache avoids reprocessing their prompts.
    options.cache_ram_mib = 1024
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = get_inference_thread_count()
    options.verbosity = -1
    options.ui = False
    # The server listens on loopback even when used in-process, so a random key blocks access.
    options.api_keys = [secrets.token_hex()]
    return xllamacpp.Server(options)
