"""A classifier behind HTTP: any JSON endpoint, or Rasa's."""

import json
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue

from voicelab_gui.config.models.base import ADVANCED, HIDDEN, FieldProblem, NonBlankText
from voicelab_gui.config.models.providers import KeyVariable
from voicelab_gui.config.models.remote_agent import KEY_VARIABLE_DESCRIPTION, HttpEndpointUrl
from voicelab_gui.core.errors import CallFaultError, RunFaultError
from voicelab_gui.intents.classifiers.base import (
    Classifier,
    ClassifyFunction,
    Prediction,
    parse_prediction,
)
from voicelab_gui.providers.keys import load_from_keyring, require_key
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.util.secrets import redact, register_secrets

_TEXT = "{{text}}"
MAX_REPLY_MB = 10


class HttpClassifier(Classifier, title="An HTTP endpoint"):
    """Each utterance is posted as JSON."""

    CONCURRENCY = 8

    type: Literal["http"] = Field("http", json_schema_extra=HIDDEN)
    url: HttpEndpointUrl = Field(title="Address")
    body: dict[str, JsonValue] = Field(
        {"text": _TEXT}, title="Request", description=f"{_TEXT} stands for the utterance."
    )
    label_path: NonBlankText = Field(
        "intent", title="Label at", description="A JMESPath into the reply."
    )
    confidence_path: str = Field("confidence", title="Confidence at", description="From 0 to 1.")
    unsure_label: str = Field(
        "",
        title="Label for no match",
        description="It counts as ambiguous.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = Field(
        None, title="Key variable", description=KEY_VARIABLE_DESCRIPTION
    )
    timeout_s: float = Field(30, gt=0, title="Time-out (s)", json_schema_extra=ADVANCED)

    def find_problems(self) -> Iterator[FieldProblem]:
        import jmespath

        if _TEXT not in json.dumps(self.body):
            yield FieldProblem(
                ("body",), "The utterance is not in the request.", f"Put {_TEXT} in it."
            )
        for field in ("label_path", "confidence_path"):
            try:
                jmespath.compile(getattr(self, field) or "@")
            except ValueError:
                yield FieldProblem(
                    (field,), "This is not a JMESPath.", "Write it like intent.name."
                )

    def build_auth_arguments(self, key: str) -> dict[str, Any]:
        return {"headers": {"Authorization": f"Bearer {key}"}}

    @asynccontextmanager
    async def start(
        self, intents: Sequence[str], pool: ModelPool
    ) -> AsyncIterator[ClassifyFunction]:
        import aiohttp

        where, extra = urlsplit(self.url).netloc, {}
        if variable := self.api_key_env:
            load_from_keyring([variable])
            register_secrets([variable])
            extra = self.build_auth_arguments(require_key(self.name, variable))

        async def classify(text: str) -> Prediction:
            body, content = _filled(self.body, text), bytearray()
            try:
                # No redirect is followed, since the key would go with it.
                async with session.post(
                    self.url, json=body, allow_redirects=False, **extra
                ) as reply:
                    if reply.status in (401, 403):
                        raise RunFaultError(f"{where} refused the key. Check api_key_env.")
                    if reply.status >= 300:
                        raise CallFaultError(f"{where} gave error {reply.status}.")
                    async for chunk in reply.content.iter_any():
                        content += chunk
                        if len(content) > MAX_REPLY_MB * 1_000_000:
                            raise CallFaultError(f"The reply of {where} is over {MAX_REPLY_MB} MB.")
                return self._read(json.loads(content))
            except TimeoutError:
                raise CallFaultError(f"{where} did not answer in {self.timeout_s:g} s.") from None
            except aiohttp.ClientError:
                raise CallFaultError(f"{where} could not be reached. Is it running?") from None
            except (ValueError, RecursionError):
                raise CallFaultError(f"The reply of {where} is not the JSON expected.") from None

        timeout = aiohttp.ClientTimeout(total=self.timeout_s)
        async with aiohttp.ClientSession(timeout=timeout, trust_env=True) as session:
            yield classify

    def _read(self, reply: Any) -> Prediction:
        import jmespath

        label = jmespath.search(self.label_path, reply)
        sure = jmespath.search(self.confidence_path, reply) if self.confidence_path else None
        if label is None and not _has_null_at(self.label_path, reply):
            shown = json.dumps(redact(reply), ensure_ascii=False)[:120]
            raise CallFaultError(f'There is nothing at "{self.label_path}" in the reply: {shown}')
        return parse_prediction(None if label == self.unsure_label else label, sure)


class RasaClassifier(HttpClassifier, title="Rasa"):
    """A Rasa server that was started with --enable-api."""

    type: Literal["rasa"] = Field("rasa", json_schema_extra=HIDDEN)  # type: ignore[assignment]
    url: HttpEndpointUrl = Field("http://localhost:5005/model/parse", title="Address")
    body: dict[str, JsonValue] = Field({"text": _TEXT}, json_schema_extra=HIDDEN)
    label_path: NonBlankText = Field("intent.name", json_schema_extra=HIDDEN)
    confidence_path: str = Field("intent.confidence", json_schema_extra=HIDDEN)
    unsure_label: str = Field("nlu_fallback", json_schema_extra=HIDDEN)

    def build_auth_arguments(self, key: str) -> dict[str, Any]:
        return {"params": {"token": key}}


def _has_null_at(path: str, reply: Any) -> bool:
    """JMESPath gives null alike for "no intent" and for a path that is wrong."""
    for step in re.findall(r"\w+", path):
        if isinstance(reply, dict) and step in reply:
            reply = reply[step]
        elif isinstance(reply, list) and step.isdigit():
            reply = reply[int(step)] if int(step) < len(reply) else None
        else:
            return False
        if reply is None:
            return True
    return False


def _filled(template: Any, text: str) -> Any:
    if isinstance(template, dict):
        return {key: _filled(value, text) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, text) for value in template]
    return template.replace(_TEXT, text) if isinstance(template, str) else template
