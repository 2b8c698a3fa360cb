"""A classifier that gives a language model the list of intents and asks it to choose."""

import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import HIDDEN, WORD_LIST
from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.core.errors import CallFaultError, InputError
from voicelab_gui.intents.classifiers.base import (
    AMBIGUOUS,
    Classifier,
    ClassifyFunction,
    Prediction,
    parse_prediction,
)
from voicelab_gui.intents.classifiers.rule import DEFAULT_CUES
from voicelab_gui.providers.base import ChatRequest, UsageMeter
from voicelab_gui.providers.judge_reply import find_answer
from voicelab_gui.providers.keys import get_key_variables, load_from_keyring
from voicelab_gui.providers.model_info import list_cheapest_chat_models
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.util.secrets import redact
from voicelab_gui.util.threads import run_in_thread

_PROVIDERS = (
    "anthropic",
    "openai",
    "gemini",
    "mistral",
    "groq",
    "deepseek",
    "xai",
    "together_ai",
    "openrouter",
)
_SPECIALISED_MODEL = re.compile(
    r"search|preview|exp|guard|audio|voxtral|realtime|codex|code|vision|ft:"
)


class ModelClassifier(Classifier, title="A language model"):
    """Asks a language model to choose an intent for each utterance. Any LiteLLM model works."""

    CONCURRENCY = 8

    type: Literal["llm"] = Field("llm", json_schema_extra=HIDDEN)
    model: LanguageModel | None = Field(
        None,
        title="Model",
        description=(
            "If no model is set, Voice Lab uses the cheapest model from a provider "
            "whose API key is set."
        ),
    )
    intents: list[str] = Field(
        [],
        title="Extra intents",
        description="Intents that the model may choose in addition to the test set's intents.",
        json_schema_extra=WORD_LIST,
    )

    def with_model(self) -> "ModelClassifier":
        """Return this classifier with a model set, choosing a cheap model if none was named.

        Raises InputError if no model was named and no provider's API key is set.
        """
        if self.model:
            return self
        for provider in _PROVIDERS:
            variables = get_key_variables(LanguageModel(model=f"{provider}/-"))
            load_from_keyring(variables)
            general_models = (
                name
                for name in list_cheapest_chat_models(provider)
                if not _SPECIALISED_MODEL.search(name)
            )
            if all(map(os.environ.get, variables)) and (name := next(general_models, None)):
                return self.model_copy(update={"model": LanguageModel(model=name)})
        raise InputError(
            "The llm classifier needs an API key. Set ANTHROPIC_API_KEY or another provider's key, "
            "or name a model with --model."
        )

    @asynccontextmanager
    async def start(
        self, intents: Sequence[str], pool: ModelPool
    ) -> AsyncIterator[ClassifyFunction]:
        settings = self.with_model().model
        assert settings
        choices = {*intents, *self.intents}
        # The model could not choose wrongly from a single intent, so other intents are added.
        offered = sorted(choices if len(choices) > 1 else {*choices, *DEFAULT_CUES})
        await run_in_thread(partial(pool.check, [settings]))
        model = await run_in_thread(partial(pool.chat, settings))
        meter = UsageMeter(
            "judge", lambda usage: None, lambda *wait: pool.on_progress(wait[2], None)
        )
        properties = {"intent": {"enum": [*offered, AMBIGUOUS]}, "confidence": {"type": "number"}}
        schema = {"type": "object", "properties": properties, "required": list(properties)}

        async def classify(text: str) -> Prediction:
            messages = pool.prompts.render_messages("intent", intents=offered, text=text)
            reply = (await model.reply(ChatRequest(messages, reply_schema=schema), meter)).text
            if not (answer := find_answer(reply, "intent")):
                excerpt = " ".join(redact(reply).split())[:120]
                raise CallFaultError(f'The model\'s reply contained no intent: "{excerpt}"')
            return parse_prediction(answer["intent"], answer.get("confidence"), settings.model)

        yield classify
