"""A classifier that calls a Python function written by the user."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.config.models.base import HIDDEN, FieldProblem, NonBlankText
from voicelab_gui.config.models.python_source import PythonSource, find_source_problems
from voicelab_gui.core.errors import CallFaultError, InputError, RunFaultError
from voicelab_gui.intents.classifiers.base import (
    Classifier,
    ClassifyFunction,
    Prediction,
    parse_prediction,
)
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.util.secrets import redact
from voicelab_gui.util.text import format_duration
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.user_code import load_module, resolve_awaitable, translate_user_errors

_TIMEOUT_S = 60


class PythonClassifier(Classifier, title="A Python function"):
    """Calls your Python function with the text of each utterance."""

    type: Literal["python"] = Field("python", json_schema_extra=HIDDEN)
    source: PythonSource = Field(
        title="Python file or module",
        description="The .py file or importable module that contains the classifier function.",
    )
    function: NonBlankText = Field(
        "classify",
        title="Function name",
        description=(
            "The function takes an utterance as a string. It returns the name of the intent, or a "
            "tuple of the intent and a confidence from 0 to 1."
        ),
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if isinstance(self.source, Path):
            yield from find_source_problems(self.source, self.function, "function")

    @asynccontextmanager
    async def start(
        self, intents: Sequence[str], pool: ModelPool
    ) -> AsyncIterator[ClassifyFunction]:
        user_function: Any = None

        def load() -> Any:
            with translate_user_errors(self.name):
                return getattr(load_module(self.source), self.function)

        def call_user_function(text: str) -> Prediction:
            with translate_user_errors(self.function):
                answer = resolve_awaitable(user_function(text))
            if isinstance(answer, Mapping) and answer.keys() & {"intent", "label"}:
                answer = answer.get("intent", answer.get("label")), answer.get("confidence")
            is_pair = isinstance(answer, tuple | list) and len(answer) == 2
            return parse_prediction(*answer) if is_pair else parse_prediction(answer, None)

        async def classify(text: str) -> Prediction:
            try:
                return await asyncio.wait_for(
                    run_in_thread(partial(call_user_function, text)), _TIMEOUT_S
                )
            except TimeoutError:
                raise RunFaultError(
                    f"The function {self.function} did not return within "
                    f"{format_duration(_TIMEOUT_S)}."
                ) from None

        try:
            user_function = await run_in_thread(load)
        except CallFaultError as error:
            raise InputError(redact(str(error))) from None
        yield classify
