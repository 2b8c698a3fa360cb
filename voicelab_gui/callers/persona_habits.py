"""Decides when a simulated caller interrupts, pauses or falls silent, following its persona."""

import random
from dataclasses import replace

from voicelab_gui.callers.caller_party import CallerAction
from voicelab_gui.config.models.persona import Persona
from voicelab_gui.util.languages import parse_language_code

HABIT_PROBABILITIES = {"never": 0.0, "sometimes": 0.3, "often": 0.7}
_SILENCE_S = 6
_PAUSE_S = 1.2
_MIN_WORDS_FOR_PAUSE = 4
# Each language has three phrases: an interruption, a backchannel and an aside.
_PHRASES = {
    "en": ("Sorry, can I stop you there?", "Mm-hm.", "Not now, love, I'm on the phone."),
    "de": ("Entschuldigung, darf ich kurz?", "Mhm.", "Jetzt nicht, ich telefoniere."),
    "es": ("Perdone, ¿puedo interrumpir?", "Ajá.", "Ahora no, estoy al teléfono."),
    "fr": ("Pardon, je peux vous arrêter ?", "Mm-hm.", "Pas maintenant, je suis au téléphone."),
    "pt": ("Desculpe, posso interromper?", "Hum-hum.", "Agora não, estou ao telefone."),
}


class PersonaHabits:
    """Decides at random when a simulated caller interrupts, says "mm-hm", pauses or is silent.

    It also chooses asides, which are remarks to somebody else in the room. The caller's persona
    (its character) says which habits it has. The choices depend on `seed`, so a call with the same
    seed makes the same choices.
    """

    def __init__(self, persona: Persona, seed: int, language: str) -> None:
        self._persona = persona
        self._random = random.Random(seed)
        interruption, backchannel, aside = _PHRASES.get(
            parse_language_code(language) or "", _PHRASES["en"]
        )
        habits = (
            (persona.interrupts, CallerAction(interruption, "interruption")),
            (persona.backchannels, CallerAction(backchannel, "backchannel")),
            (persona.talks_aside, CallerAction(aside, "aside")),
        )
        self.actions = {
            action.manner: action for frequency, action in habits if frequency != "never"
        }
        """The fixed phrases that this persona may say, so that they can be synthesised early."""

    def choose_interjection(self) -> CallerAction | None:
        """Return an interruption or "mm-hm" to say over the agent's next turn, or None."""
        after_s = self._random.uniform(1.2, 2.5)
        if self._should_act(self._persona.interrupts):
            return replace(self.actions["interruption"], after_s=after_s)
        if self._should_act(self._persona.backchannels):
            return replace(self.actions["backchannel"], after_s=after_s)
        return None

    def choose_action_before_turn(self) -> CallerAction | None:
        """Return a silence, or a remark to a bystander, to precede the caller's turn, or None."""
        if self._should_act(self._persona.talks_aside):
            return self.actions["aside"]
        if self._should_act(self._persona.goes_silent):
            return CallerAction(silence_s=_SILENCE_S)
        return None

    def maybe_insert_pause(self, text: str) -> str:
        words = text.split(" ")
        if len(words) < _MIN_WORDS_FOR_PAUSE or not self._should_act(self._persona.pauses):
            return text
        words.insert(self._random.randint(2, len(words) - 2), f"[pause {_PAUSE_S}]")
        return " ".join(words)

    def _should_act(self, frequency: str) -> bool:
        return self._random.random() < HABIT_PROBABILITIES[frequency]
