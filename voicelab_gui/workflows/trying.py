"""Trying one part of a test by itself: a model, a voice, a tool or a metric."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.config.argument_check import argument_faults
from voicelab_gui.config.kinds import Metric
from voicelab_gui.config.models import (
    AudioModel,
    Endpoint,
    LanguageModel,
    Models,
    SpeechToText,
    TextToSpeech,
)
from voicelab_gui.config.tool import Tool
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.secrets import scrub
from voicelab_gui.evaluation.evaluator import Bench
from voicelab_gui.evaluation.scoring import Scorecard
from voicelab_gui.providers.base import ChatRequest, unmetered
from voicelab_gui.providers.listening import Listener
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.store.calls import CallFolder

_SAMPLE_LINES = {
    "en": "Hello, I am calling about my order. Can you help me?",
    "de": "Guten Tag, ich rufe wegen meiner Bestellung an.",
    "es": "Hola, llamo por mi pedido. ¿Puede ayudarme?",
    "fr": "Bonjour, j'appelle au sujet de ma commande.",
    "pt": "Olá, estou a ligar por causa do meu pedido.",
}


async def check_model(pool: ModelPool, endpoint: Endpoint) -> str:
    """Makes one small real request, with no retry, and says how it went."""
    endpoint = endpoint.model_copy(update={"retries": 0})
    pool.check([endpoint])
    pool.load([endpoint], [(getattr(endpoint, "caller_voice", None), "caller")])
    began = time.perf_counter()
    if isinstance(endpoint, AudioModel):
        await Listener(endpoint, pool, unmetered("judge")).prove()
        outcome = "It heard a sentence and wrote it down"
    elif isinstance(endpoint, LanguageModel):
        request = ChatRequest([{"role": "user", "content": "Say hello, in five words or fewer."}])
        reply = await pool.chat(endpoint).reply(request, unmetered("caller"))
        outcome = f'It answered "{" ".join(scrub(reply.text).split())[:60]}"'
    elif isinstance(endpoint, SpeechToText):
        await pool.transcriber(endpoint).transcribe(silence(SAMPLE_RATE), unmetered("stt"))
        outcome = "It took a second of sound"
    else:
        assert isinstance(endpoint, TextToSpeech)
        speech = await voice_sample(pool, endpoint, None, 1, None)
        outcome = f"It made {len(speech) / SAMPLE_RATE:.1f} s of speech"
    return f"{outcome} in {time.perf_counter() - began:.1f} s."


async def voice_sample(
    pool: ModelPool, model: TextToSpeech, voice: str | None, rate: float, language: str | None
) -> Samples:
    pool.check([model])
    synthesiser = pool.synthesiser(model)
    voice = synthesiser.choose_voice(voice or model.caller_voice, "caller")
    line = _SAMPLE_LINES.get(language or "en", _SAMPLE_LINES["en"])
    return await synthesiser.speak(line, voice, unmetered("tts"), rate)


async def score_call(pool: ModelPool, metric: Metric, call: Path, models: Models) -> Score:
    """Nothing is stored."""
    if judge := metric.language_model(models):
        pool.check([judge])
    scorecard = Scorecard(CallFolder(call).record(), [metric], Bench(models, pool))
    await scorecard.fill()
    [score] = scorecard.verdict().scores.values()
    return score


@dataclass(frozen=True)
class ToolTrial:
    result: Any
    remarks: list[str]
    faults: list[str]
    """How the arguments break the tool's schema. The mock answers all the same, as in a call."""


def try_tool(tool: Tool, arguments: dict[str, Any]) -> ToolTrial:
    answer, cases = tool.mock.answer_for(arguments), tool.mock.cases
    numbers = [number for number, case in enumerate(cases, 1) if case is answer]
    remarks = [f"Case {numbers[0]} matches." if numbers else "No case matches."] if cases else []
    if answer.uses_state or (answer is tool.mock and (tool.mock.source or tool.mock.webhook)):
        remarks.append("In a call its rules, code or webhook answer. Try the scenario to see that.")
    if answer.delay_ms:
        remarks.append(f"The agent would wait {answer.delay_ms:,g} ms.")
    if answer.error and answer.error_times:
        remarks.append(f"It works from attempt {answer.error_times + 1} on.")
    if tool.ends_call:
        remarks.append("The call would then end.")
    return ToolTrial(answer.result(1), remarks, argument_faults(tool.parameters, arguments))
