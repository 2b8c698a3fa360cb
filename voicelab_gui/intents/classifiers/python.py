"""The user's own function."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.config.base import HIDDEN, Finding, Text
from voicelab_gui.config.code import Source, code_findings
from voicelab_gui.core.errors import CallFaultError, InputError, RunFaultError
from voicelab_gui.core.secrets import scrub
from voicelab_gui.core.threads import in_thread
from voicelab_gui.core.user_code import blaming, load_module, result_of
from voicelab_gui.intents.classifiers.base import Classifier, Classify, Prediction, prediction
from voicelab_gui.providers.pool import ModelPool

_PATIENCE_S = 60


class PythonClassifier(Classifier, title="A Python function"):
    """It takes the text, and returns a label or (label, confidence)."""

    type: Literal["python"] = Field("python", json_schema_extra=HIDDEN)
    source: Source = Field(title="File or module")
    function: Text = Field("classify", title="Function")

    def review(self) -> Iterator[Finding]:
        if isinstance(self.source, Path):
            yield from code_findings(self.source, self.function, "function")

    @asynccontextmanager
    async def start(self, intents: Sequence[str], pool: ModelPool) -> AsyncIterator[Classify]:
        own: Any = None

        def load() -> Any:
            with blaming(self.name):
                return getattr(load_module(self.source), self.function)

        def ask(text: str) -> Prediction:
            with blaming(self.function):
                answer = result_of(own(text))
            if isinstance(answer, Mapping) and answer.keys() & {"intent", "label"}:
                answer = answer.get("intent", answer.get("label")), answer.get("confidence")
            is_pair = isinstance(answer, tuple | list) and len(answer) == 2
            return prediction(*answer) if is_pair else prediction(answer, None)

        async def classify(text: str) -> Prediction:
            try:
                return await asyncio.wait_for(in_thread(partial(ask, text)), _PATIENCE_S)
            except TimeoutError:
                raise RunFaultError(f"{self.function} took over {_PATIENCE_S} s.") from None

        try:
            own = await in_thread(load)
        except CallFaultError as error:
            raise InputError(scrub(str(error))) from None
        yield classify
