"""Classifiers that are reached over HTTP: any JSON endpoint, or a Rasa server."""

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
from voicelab_gui.util.text import format_duration

MAX_REPLY_MB = 10
_TEXT_PLACEHOLDER = "{{text}}"


class HttpClassifier(Classifier, title="An HTTP endpoint"):
    """Posts each utterance to a URL as JSON, and reads the intent from the JSON reply."""

    CONCURRENCY = 8

    type: Literal["http"] = Field("http", json_schema_extra=HIDDEN)
    url: HttpEndpointUrl = Field(
        title="URL", description="The URL that receives a POST request for each utterance."
    )
    body: dict[str, JsonValue] = Field(
        {"text": _TEXT_PLACEHOLDER},
        title="Request body",
        description=f"The JSON to post. {_TEXT_PLACEHOLDER} is replaced with the utterance.",
    )
    label_path: NonBlankText = Field(
        "intent",
        title="Intent field (JMESPath)",
        description="Where the intent is in the JSON reply, such as intent.name.",
    )
    confidence_path: str = Field(
        "confidence",
        title="Confidence field (JMESPath)",
        description="Where the confidence, from 0 to 1, is in the JSON reply. It is optional.",
    )
    unsure_label: str = Field(
        "",
        title="Intent for no match",
        description=(
            "The name that the endpoint returns when no intent matches, such as fallback. "
            "An utterance that gets this name counts as ambiguous."
        ),
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = Field(
        None, title="API key variable", description=KEY_VARIABLE_DESCRIPTION
    )
    timeout_s: float = Field(
        30,
        gt=0,
        title="Timeout (s)",
        description="How long to wait for the reply to each utterance.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        import jmespath

        if _TEXT_PLACEHOLDER not in json.dumps(self.body):
            yield FieldProblem(
                ("body",),
                "The request body does not include the utterance.",
                f"Put {_TEXT_PLACEHOLDER} in the request body where the text to classify belongs.",
            )
        paths = {"label_path": self.label_path, "confidence_path": self.confidence_path}
        for field, path in paths.items():
            try:
                jmespath.compile(path or "@")
            except ValueError:
                yield FieldProblem(
                    (field,),
                    "This is not a valid JMESPath expression.",
                    "Enter the path to a field in the JSON reply, such as intent.name.",
                )

    def build_auth_arguments(self, key: str) -> dict[str, Any]:
        """Return the arguments that add the API key to an aiohttp request."""
        return {"headers": {"Authorization": f"Bearer {key}"}}

    @asynccontextmanager
    async def start(
        self, intents: Sequence[str], pool: ModelPool
    ) -> AsyncIterator[ClassifyFunction]:
        import aiohttp

        host = urlsplit(self.url).netloc
        auth_arguments = {}
        if variable := self.api_key_env:
            load_from_keyring([variable])
            register_secrets([variable])
            auth_arguments = self.build_auth_arguments(require_key(self.name, variable))

        async def classify(text: str) -> Prediction:
            body = _fill_template(self.body, text)
            content = bytearray()
            try:
                # Redirects are not followed, because the key would be sent to the new address.
                async with session.post(
                    self.url, json=body, allow_redirects=False, **auth_arguments
                ) as reply:
                    if reply.status in (401, 403):
                        raise RunFaultError(f"{host} refused the key. Check api_key_env.")
                    if reply.status >= 300:
                        raise CallFaultError(f"{host} returned HTTP status {reply.status}.")
                    async for chunk in reply.content.iter_any():
                        content += chunk
                        if len(content) > MAX_REPLY_MB * 1_000_000:
                            raise CallFaultError(
                                f"The reply from {host} is too large: over {MAX_REPLY_MB} MB."
                            )
                return self._parse_reply(json.loads(content))
            except TimeoutError:
                limit = format_duration(self.timeout_s, exact=True)
                raise CallFaultError(f"{host} did not answer within {limit}.") from None
            except aiohttp.ClientError:
                raise CallFaultError(f"{host} could not be reached. Is it running?") from None
            except (ValueError, RecursionError):
                raise CallFaultError(f"The reply from {host} is not the expected JSON.") from None

        timeout = aiohttp.ClientTimeout(total=self.timeout_s)
        async with aiohttp.ClientSession(timeout=timeout, trust_env=True) as session:
            yield classify

    def _parse_reply(self, reply: Any) -> Prediction:
        import jmespath

        label = jmespath.search(self.label_path, reply)
        confidence = jmespath.search(self.confidence_path, reply) if self.confidence_path else None
        if label is None and not _has_null_at(self.label_path, reply):
            excerpt = json.dumps(redact(reply), ensure_ascii=False)[:120]
            raise CallFaultError(
                f'The classifier returned no intent: its reply has nothing at "{self.label_path}". '
                f"The reply begins: {excerpt}"
            )
        return parse_prediction(None if label == self.unsure_label else label, confidence)


class RasaClassifier(HttpClassifier, title="Rasa"):
    """Sends each utterance to a Rasa server. Start the server with --enable-api."""

    type: Literal["rasa"] = Field("rasa", json_schema_extra=HIDDEN)  # type: ignore[assignment]
    url: HttpEndpointUrl = Field(
        "http://localhost:5005/model/parse",
        title="URL",
        description="The URL of the Rasa server's /model/parse endpoint.",
    )
    body: dict[str, JsonValue] = Field({"text": _TEXT_PLACEHOLDER}, json_schema_extra=HIDDEN)
    label_path: NonBlankText = Field("intent.name", json_schema_extra=HIDDEN)
    confidence_path: str = Field("intent.confidence", json_schema_extra=HIDDEN)
    unsure_label: str = Field("nlu_fallback", json_schema_extra=HIDDEN)

    def build_auth_arguments(self, key: str) -> dict[str, Any]:
        return {"params": {"token": key}}


def _has_null_at(path: str, reply: Any) -> bool:
    """Return whether a field along `path` is null in a classifier's JSON reply.

    Such a null means "no intent", whereas a missing field does not. A JMESPath search cannot tell
    the two apart, because it returns null for both.
    """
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


def _fill_template(template: Any, text: str) -> Any:
    if isinstance(template, dict):
        return {key: _fill_template(value, text) for key, value in template.items()}
    if isinstance(template, list):
        return [_fill_template(value, text) for value in template]
    return template.replace(_TEXT_PLACEHOLDER, text) if isinstance(template, str) else template
