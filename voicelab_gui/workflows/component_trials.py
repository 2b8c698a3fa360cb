"""Trying one part of a test by itself: a model, a voice, a tool or a metric."""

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

_SAMPLE_LINES = {
    "en": "Hello, I am calling about my order. Can you help me?",
    "de": "Guten Tag, ich rufe wegen meiner Bestellung an.",
    "es": "Hola, llamo por mi pedido. ¿Puede ayudarme?",
    "fr": "Bonjour, j'appelle au sujet de ma commande.",
    "pt": "Olá, estou a ligar por causa do meu pedido.",
}


async def check_model(pool: ModelPool, endpoint: ModelEndpoint) -> str:
    """Makes one small real request, with no retry, and says how it went."""
    endpoint = endpoint.model_copy(update={"retries": 0})
    pool.check([endpoint])
    pool.load([endpoint], [(getattr(endpoint, "caller_voice", None), "caller")])
    began = time.perf_counter()
    if isinstance(endpoint, AudioModel):
        await AudioJudge(endpoint, pool, make_null_meter("judge")).verify_audio_input()
        outcome = "It heard a sentence and wrote it down"
    elif isinstance(endpoint, LanguageModel):
        request = ChatRequest([{"role": "user", "content": "Say hello, in five words or fewer."}])
        reply = await pool.chat(endpoint).reply(request, make_null_meter("caller"))
        outcome = f'It answered "{" ".join(redact(reply.text).split())[:60]}"'
    elif isinstance(endpoint, SpeechToText):
        await pool.transcriber(endpoint).transcribe(silence(SAMPLE_RATE), make_null_meter("stt"))
        outcome = "It took a second of sound"
    else:
        assert isinstance(endpoint, TextToSpeech)
        speech = await synthesise_voice_sample(pool, endpoint, None, 1, None)
        outcome = f"It made {len(speech) / SAMPLE_RATE:.1f} s of speech"
    return f"{outcome} in {time.perf_counter() - began:.1f} s."


async def synthesise_voice_sample(
    pool: ModelPool, model: TextToSpeech, voice: str | None, rate: float, language: str | None
) -> Samples:
    pool.check([model])
    synthesiser = pool.synthesiser(model)
    voice = synthesiser.choose_voice(voice or model.caller_voice, "caller")
    line = _SAMPLE_LINES.get(language or "en", _SAMPLE_LINES["en"])
    return await synthesiser.speak(line, voice, make_null_meter("tts"), rate)


async def score_call(pool: ModelPool, metric: Metric, call: Path, models: Models) -> Score:
    """Nothing is stored."""
    if judge := metric.language_model(models):
        pool.check([judge])
    scorecard = Scorecard(CallFolder(call).load_record(), [metric], EvaluatorContext(models, pool))
    await scorecard.run_metrics()
    [score] = scorecard.verdict().scores.values()
    return score


@dataclass(frozen=True)
class ToolTrialResult:
    result: Any
    notes: list[str]
    argument_errors: list[str]
    """How the arguments break the tool's schema. The mock answers all the same, as in a call."""


def try_tool(tool: Tool, arguments: dict[str, Any]) -> ToolTrialResult:
    answer, cases = tool.mock.select_answer(arguments), tool.mock.cases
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
    return ToolTrialResult(
        answer.make_result(1), remarks, find_argument_errors(tool.parameters, arguments)
    )
