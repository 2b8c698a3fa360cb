"""Lets the user try out one AI model, voice, mocked tool or metric without running a suite."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.config.models.kind_bases import Metric
from voicelab_gui.config.models.providers import (
    AudioModel,
    LanguageModel,
    ModelEndpoint,
    Models,
    SpeechToText,
    TextToSpeech,
)
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.config.tools.argument_validation import find_argument_errors
from voicelab_gui.core.outcomes import Score
from voicelab_gui.evaluation.evaluator import EvaluatorContext
from voicelab_gui.evaluation.scoring import Scorecard
from voicelab_gui.providers.audio_judge import AudioJudge
from voicelab_gui.providers.base import ChatRequest, make_null_meter
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.secrets import redact
from voicelab_gui.util.text import format_duration

_SAMPLE_LINES = {
    "en": "Hello, I am calling about my order. Can you help me?",
    "de": "Guten Tag, ich rufe wegen meiner Bestellung an.",
    "es": "Hola, llamo por mi pedido. ¿Puede ayudarme?",
    "fr": "Bonjour, j'appelle au sujet de ma commande.",
    "pt": "Olá, estou a ligar por causa do meu pedido.",
}


async def check_model(pool: ModelPool, endpoint: ModelEndpoint) -> str:
    """Send one small real request to a model, and return a sentence that describes the result.

    The request is not retried if it fails.
    """
    endpoint = endpoint.model_copy(update={"retries": 0})
    pool.check([endpoint])
    voice = endpoint.caller_voice if isinstance(endpoint, TextToSpeech) else None
    pool.load([endpoint], [(voice, "caller")])
    began = time.perf_counter()
    if isinstance(endpoint, AudioModel):
        await AudioJudge(endpoint, pool, make_null_meter("judge")).verify_audio_input()
        action = "transcribed a test sentence"
    elif isinstance(endpoint, LanguageModel):
        request = ChatRequest([{"role": "user", "content": "Say hello, in five words or fewer."}])
        reply = await pool.chat(endpoint).reply(request, make_null_meter("caller"))
        action = f'answered "{" ".join(redact(reply.text).split())[:60]}"'
    elif isinstance(endpoint, SpeechToText):
        await pool.transcriber(endpoint).transcribe(silence(SAMPLE_RATE), make_null_meter("stt"))
        action = "processed one second of audio"
    else:
        assert isinstance(endpoint, TextToSpeech)
        speech = await synthesise_voice_sample(pool, endpoint, None, 1, None)
        action = f"generated {format_duration(len(speech) / SAMPLE_RATE)} of speech"
    return f"The model {action} in {format_duration(time.perf_counter() - began)}."


async def synthesise_voice_sample(
    pool: ModelPool, model: TextToSpeech, voice: str | None, rate: float, language: str | None
) -> Samples:
    """Return a sample sentence, spoken in the given voice, speaking rate and language."""
    pool.check([model])
    synthesiser = pool.synthesiser(model)
    voice = synthesiser.choose_voice(voice or model.caller_voice, "caller")
    line = _SAMPLE_LINES.get(language or "en", _SAMPLE_LINES["en"])
    return await synthesiser.speak(line, voice, make_null_meter("tts"), rate)


async def score_call(pool: ModelPool, metric: Metric, call: Path, models: Models) -> Score:
    """Score a stored call with one metric, and return the score without storing it."""
    if judge := metric.language_model(models):
        pool.check([judge])
    scorecard = Scorecard(CallFolder(call).load_record(), [metric], EvaluatorContext(models, pool))
    await scorecard.run_metrics()
    [score] = scorecard.verdict().scores.values()
    return score


@dataclass(frozen=True)
class ToolTrialResult:
    """The result that a tool's mock gave for some arguments, with notes for the user."""

    result: Any
    notes: list[str]
    argument_errors: list[str]
    """The ways in which the arguments break the tool's schema. The mock answers regardless."""


def try_tool(tool: Tool, arguments: dict[str, Any]) -> ToolTrialResult:
    """Return what a tool's mock would answer to the arguments, without running any code."""
    answer = tool.mock.select_answer(arguments)
    notes = []
    if cases := tool.mock.cases:
        numbers = [number for number, case in enumerate(cases, 1) if case is answer]
        notes.append(
            f"Case {numbers[0]} of the mock matches these arguments."
            if numbers
            else "None of the mock's cases matches these arguments."
        )
    if answer.uses_state or (answer is tool.mock and (tool.mock.source or tool.mock.webhook)):
        notes.append(
            "In a call, this mock works out its result from the call's state, Python code or a "
            "webhook, none of which is used here. Try the scenario to see that result."
        )
    if answer.delay_ms:
        notes.append(f"The agent would wait {format_duration(answer.delay_ms / 1000, exact=True)}.")
    if answer.error and answer.error_times:
        notes.append(f"The tool would first succeed on attempt {answer.error_times + 1}.")
    if tool.ends_call:
        notes.append("The call would then end.")
    return ToolTrialResult(
        answer.make_result(1), notes, find_argument_errors(tool.parameters, arguments)
    )
