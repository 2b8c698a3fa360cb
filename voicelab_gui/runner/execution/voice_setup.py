"""Sets up the audio of a voice call: text-to-speech, transcription and effects such as noise."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path

from voicelab_gui.audio.frames import FRAME_SECONDS, Samples, decode_audio
from voicelab_gui.audio.impairments import BackgroundSound, LineImpairment, generate_noise
from voicelab_gui.audio.vad import SpeechDetector
from voicelab_gui.call.end_of_reply import EndOfReplyDetector
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.speaker_state import SpeakerConfig
from voicelab_gui.call.speech_output import Synthesize
from voicelab_gui.call.voice_line import VoiceLine
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.kind_bases import END_OF_TURN_S
from voicelab_gui.config.models.line_condition import LineCondition
from voicelab_gui.core.events import SPEAKERS, Speaker, other_speaker
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.files import RESOURCES_DIR
from voicelab_gui.util.threads import run_in_thread

_TALKER_AUDIO = RESOURCES_DIR / "audio" / "talker.ogg"


def build_voice_line(
    plan: CallPlan,
    log: CallLog,
    folder: CallFolder,
    pool: ModelPool,
    detector: Callable[[], SpeechDetector],
    impairment: LineImpairment | None,
) -> VoiceLine:
    """Return the simulated phone line that carries, records and transcribes a voice call.

    `impairment` holds effects such as noise and packet loss, which apply only to the caller's
    audio.
    """
    transcriber = pool.transcriber(plan.stt) if plan.stt else None

    def configure_speaker(speaker: Speaker) -> SpeakerConfig:
        meter = log.create_meter("stt", other_speaker(speaker))
        agent = plan.agent if speaker == "agent" else plan.scenario.caller.get_agent()
        impaired = impairment if speaker == "caller" else None
        return SpeakerConfig(
            folder.track_path(speaker),
            detector(),
            build_speech_function(speaker, plan, log, pool),
            partial(transcriber.transcribe, meter=meter) if transcriber else None,
            agent.end_of_turn_silence_s() if agent else END_OF_TURN_S,
            impaired,
            folder.line_track if impaired else None,
        )

    speakers = {speaker: configure_speaker(speaker) for speaker in SPEAKERS}
    end_of_reply = _build_end_of_reply_detector(plan, log)
    return VoiceLine(log, plan.scenario.first_speaker, plan.max_turns, speakers, end_of_reply)


def _build_end_of_reply_detector(plan: CallPlan, log: CallLog) -> EndOfReplyDetector | None:
    """Return the detector that tells the caller when the agent has finished its reply.

    Returns None if no detector is needed. That is so if the agent replies in text, since the end of
    a text reply is known. It is also so if the caller is itself a voice agent, which decides for
    itself when to speak.
    """
    max_pause_s = plan.agent.longest_pause_s()
    caller_agent = plan.scenario.caller.get_agent()
    if max_pause_s is None or (caller_agent and not caller_agent.IS_TEXT_BASED):
        return None
    return EndOfReplyDetector(log, max_pause_s, plan.scenario.reply_timeout_s)


def build_speech_function(
    speaker: Speaker, plan: CallPlan, log: CallLog, pool: ModelPool, *, cached: bool = False
) -> Synthesize:
    """Return a function that turns text into speech in one speaker's voice.

    The voice is loaded on first use, because a call that plays only recordings needs no voice
    unless a person types in it.
    """
    settings, meter = plan.models.tts, log.create_meter("tts", speaker)

    @cache
    def voice() -> str:
        return pool.synthesiser(settings).choose_voice(plan.voice(speaker), speaker)

    async def speak(text: str) -> Samples:
        name = voice() if voice.cache_info().currsize else await run_in_thread(voice)
        source = pool.speech_cache(settings) if cached else pool.synthesiser(settings)
        return await source.speak(text, name, meter, plan.speaking_rate(speaker))

    return speak


def build_impairment(line: LineCondition, seed: int) -> LineImpairment:
    """Return the noise, packet loss and other effects of a line condition.

    This reads files and generates noise, so call it in a thread, not on the loop that paces audio.
    """
    background_sounds = []
    if line.noise_file:
        background_sounds.append(BackgroundSound(_load_audio(line.noise_file), line.snr_db))
    elif line.noise != "none":
        background_sounds.append(
            BackgroundSound(
                generate_noise(line.noise, _load_audio(_TALKER_AUDIO), seed), line.snr_db
            )
        )
    if line.second_talker or line.talker_file:
        background_sounds.append(
            BackgroundSound(_load_audio(line.talker_file or _TALKER_AUDIO), line.talker_below_db)
        )
    burst_frames = line.burst_ms / 1000 / FRAME_SECONDS
    return LineImpairment(
        seed,
        background_sounds,
        line.volume_db,
        line.telephone,
        line.packet_loss / 100,
        burst_frames,
        line.jitter_ms,
    )


@lru_cache(maxsize=8)
def _load_audio(path: Path) -> Samples:
    return decode_audio(path)
