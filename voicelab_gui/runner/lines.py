"""Builds the line for one plan: its voices, its ears and its condition."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path

from voicelab_gui.audio.frames import FRAME_SECONDS, Samples, decode
from voicelab_gui.audio.impairments import Backdrop, Impairment, built_in_noise
from voicelab_gui.audio.vad import SpeechDetector
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.mouth import Speak
from voicelab_gui.call.side import Voice
from voicelab_gui.call.voice_line import VoiceLine
from voicelab_gui.config.kinds import END_OF_TURN_S
from voicelab_gui.config.line import LineCondition
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.core.events import SPEAKERS, Speaker, other
from voicelab_gui.core.files import RESOURCES
from voicelab_gui.core.threads import in_thread
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.store.calls import CallFolder

_TALKER = RESOURCES / "audio" / "talker.ogg"


def voice_line(
    plan: CallPlan,
    log: CallLog,
    folder: CallFolder,
    pool: ModelPool,
    detector: Callable[[], SpeechDetector],
    impairment: Impairment | None,
) -> VoiceLine:
    transcriber = pool.transcriber(plan.stt) if plan.stt else None

    def voice(speaker: Speaker) -> Voice:
        listener = log.meter("stt", other(speaker))
        agent = plan.agent if speaker == "agent" else plan.scenario.caller.own_agent()
        impaired = impairment if speaker == "caller" else None
        return Voice(
            folder.track(speaker),
            detector(),
            speech_for(speaker, plan, log, pool),
            partial(transcriber.transcribe, meter=listener) if transcriber else None,
            agent.pause_that_ends_turn() if agent else END_OF_TURN_S,
            impaired,
            folder.line_track if impaired else None,
        )

    voices = {who: voice(who) for who in SPEAKERS}
    return VoiceLine(log, plan.scenario.first_speaker, plan.max_turns, voices)


def speech_for(
    speaker: Speaker, plan: CallPlan, log: CallLog, pool: ModelPool, *, kept: bool = False
) -> Speak:
    """A call of recordings has loaded no voice, and gets one only if a person types in it."""
    settings, meter = plan.models.tts, log.meter("tts", speaker)

    @cache
    def voice() -> str:
        return pool.synthesiser(settings).choose_voice(plan.voice(speaker), speaker)

    async def speak(text: str) -> Samples:
        name = voice() if voice.cache_info().currsize else await in_thread(voice)
        source = pool.speech_cache(settings) if kept else pool.synthesiser(settings)
        return await source.speak(text, name, meter, plan.speaking_rate(speaker))

    return speak


def impairment_of(line: LineCondition, seed: int) -> Impairment:
    """Reads files and makes noise, so it is not for the loop that paces frames."""
    backdrops = []
    if line.noise_file:
        backdrops.append(Backdrop(_sound(line.noise_file), line.snr_db))
    elif line.noise != "none":
        backdrops.append(Backdrop(built_in_noise(line.noise, _sound(_TALKER), seed), line.snr_db))
    if line.second_talker or line.talker_file:
        backdrops.append(Backdrop(_sound(line.talker_file or _TALKER), line.talker_below_db))
    burst = line.burst_ms / 1000 / FRAME_SECONDS
    return Impairment(
        seed,
        backdrops,
        line.volume_db,
        line.telephone,
        line.packet_loss / 100,
        burst,
        line.jitter_ms,
    )


@lru_cache(maxsize=8)
def _sound(path: Path) -> Samples:
    return decode(path)
