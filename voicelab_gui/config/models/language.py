"""Checks language codes, and chooses the embedded text-to-speech voices for a language."""

from collections.abc import Iterator

from voicelab_gui.config.models.base import FieldProblem
from voicelab_gui.core.events import Speaker
from voicelab_gui.util.languages import parse_language_code

LANGUAGE_EXAMPLES = ["en", "es", "pt-BR", "fr", "de", "hi", "ko"]
# Each pair is the caller's voice followed by the agent's voice.
_PIPER_VOICES = {
    "de": ("de_DE-thorsten-medium", "de_DE-kerstin-low"),
    "es": ("es_ES-davefx-medium", "es_ES-sharvard-medium"),
    "fr": ("fr_FR-tom-medium", "fr_FR-siwis-medium"),
    "it": ("it_IT-riccardo-x_low", "it_IT-paola-medium"),
    "nl": ("nl_NL-mls-medium", "nl_BE-nathalie-medium"),
    "pt": ("pt_BR-faber-medium", "pt_BR-cadu-medium"),
    "pt-pt": ("pt_PT-tugão-medium", "pt_PT-tugão-medium"),
}


def find_embedded_voice(language: str, speaker: Speaker) -> str | None:
    """Return the built-in text-to-speech voice for the caller or agent in `language`, or None.

    Returns None for English, because the default voices already speak English. Also returns None
    for a language that this module lists no voices for.
    """
    tag = language.strip().lower().replace("_", "-")
    voices = _PIPER_VOICES.get(tag) or _PIPER_VOICES.get(parse_language_code(tag) or "")
    if not voices:
        return None
    caller_voice, agent_voice = voices
    return agent_voice if speaker == "agent" else caller_voice


def suggest_voice(language: str) -> str:
    """Return advice on choosing a text-to-speech voice that speaks `language`."""
    if voice := find_embedded_voice(language, "caller"):
        return f"Choose a Piper voice for that language, such as {voice}."
    return (
        "Choose a voice for that language from the Hugging Face repository rhasspy/piper-voices, "
        "or use another text-to-speech model."
    )


def find_language_problems(language: str) -> Iterator[FieldProblem]:
    """Yield a warning if a `language` field is not a recognised language code."""
    if language.strip() and not parse_language_code(language) and "{{" not in language:
        message = '"Language" is not a recognised language code, so speech-to-text cannot use it.'
        yield FieldProblem(
            ("language",), message, "Use a language code such as es or pt-BR.", "warning"
        )
