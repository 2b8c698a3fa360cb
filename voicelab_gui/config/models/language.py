"""The language that calls are held in, and the embedded voices that speak it."""

from collections.abc import Iterator

from voicelab_gui.config.models.base import FieldProblem
from voicelab_gui.core.events import Speaker
from voicelab_gui.util.languages import parse_language_code

LANGUAGE_EXAMPLES = ["en", "es", "pt-BR", "fr", "de", "hi", "ko"]
# The caller's, then the agent's.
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
    """None for English, which is the model's own default, and for a language with no entry."""
    tag = language.strip().lower().replace("_", "-")
    voices = _PIPER_VOICES.get(tag) or _PIPER_VOICES.get(parse_language_code(tag) or "")
    return voices[speaker == "agent"] if voices else None


def suggest_voice(language: str) -> str:
    if voice := find_embedded_voice(language, "caller"):
        return f"Name a Piper voice of that language, such as {voice}."
    return "Name one of rhasspy/piper-voices in that language, or use another text-to-speech model."


def find_language_problems(language: str) -> Iterator[FieldProblem]:
    if language.strip() and not parse_language_code(language) and "{{" not in language:
        message = "Speech to text needs the language's code to listen for it."
        yield FieldProblem(("language",), message, "Write one such as es or pt-BR.", "warning")
