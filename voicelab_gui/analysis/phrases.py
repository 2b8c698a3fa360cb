"""Recognises the phrases that manage a conversation, such as "mm-hm" and "let me check".

The patterns cover English, and the most common phrases of Spanish, Portuguese, French and German.
They are matched against a clause in lower case with no punctuation, so "I'll" is "ill".
"""

import re
from typing import Literal

from voicelab_gui.util.words import split_words

KNOWN_LANGUAGES = ("en", "es", "pt", "fr", "de")
GOODBYE = (
    r"good-?\s?bye|bye|tchau|adeus|até (logo|mais|breve)|adiós|hasta luego|au revoir"
    r"|auf wieder(hören|sehen)|tschüss?"
)
Completion = Literal["finished", "continuing", "unknown"]
"""Whether a speaker's words show that the turn is over, that more is coming, or neither."""

_MAX_PHRASE_CHARACTERS = 300
"""Only this much of a sentence is examined. The phrases are all shorter."""
_MAX_CHARACTERS_PER_S = 30
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z][a-z])(?<!\b\w)[.!?…]+[\"')]*\s+|(?<=\d)[.!?]\s+|[。！？\n]"
)
_CLAUSE_END = re.compile(r"[,;:…—–.!]| - ")
_FINAL_NAME = re.compile(r", (?:(?:Mrs?|Ms|Dr)\.? )?(?!\w+day)[A-Z][a-z]+\W*\Z")
"""Matches the listener's name at the end of a sentence, as in "One moment, John."."""
_QUESTION_END = re.compile(r"[?？؟][\"'”’)\s!]*\Z")

_HUM = r"(?:m|mm+|m+h+m*|h+m+|u+h+|u+m+|huh|a+h+a?|o+h+|uhum|aham|ajá)"
_ACKNOWLEDGEMENT = (
    rf"(?:{_HUM}|ok|okay|right|all right|alright|sure|sure thing|i see|got it|gotcha|understood"
    r"|great|good|cool|nice|fine|wow|perfect|excellent|wonderful|of course|no problem|no worries"
    r"|thanks|thank you|makes sense|that makes sense|sounds good|well|so"
    r"|vale|claro|bien|entiendo|gracias|certo|tá|bom|entendi|obrigad[oa]"
    r"|daccord|je vois|merci|genau|gut|klar|verstehe|ach so|danke)"
)
_YES = r"(?:yes|yeah|yep|yup|ya|yah|true|exactly|go on|sí|sim|oui|ouais|ja)"
_HUMS = re.compile(rf"{_HUM}(?: {_HUM})*")
_BACKCHANNEL = re.compile(rf"(?:(?:{_ACKNOWLEDGEMENT}|{_YES})(?: |\Z))+")
_OBJECTION = re.compile(
    r"\b(?:wait|stop|no|nope|not|hold|hang|sorry|excuse|pardon|what|hello|hey|but|actually|wrong"
    r"|cancel|agent|operator|human|help|espera|espere|para|não|perdón|desculp[ae]|non|attendez"
    r"|nein|halt|stopp|moment)\b"
)
_COURTESY = re.compile(
    rf"(?:(?:{_ACKNOWLEDGEMENT}|certainly|absolutely|please|sir|maam|madam)(?: |\Z))+"
    r"|(?:thanks|thank you)(?: so much| very much)? for .*"
    r"|(?:(?:im|i am) )?(?:\w+ )?sorry(?: (?:to hear|about|for) .*)?|i apologi[sz]e(?: for .*)?"
    r"|i (?:completely |totally )?understand|(?:thats a )?(?:good|great) question"
    r"|(?:i can (?:\w+ly )?|(?:\w+ ){0,3}(?:happy|glad) to )(?:help|assist|do that)\b.*"
)

_A_MOMENT = (
    r"(?:(?:one|1|a|a few|a couple of) (?:(?:quick|more|brief) )?(?:moment|second|sec|minute)s?"
    r"|another (?:moment|second|minute)|a bit|a little longer)"
)
_LOOK_UP = (
    r"(?:double check|check|see(?! you)|look(?! forward)|(?:take|have) a (?:quick )?look|find"
    r"|think|search|pull|fetch|grab|retrieve|verify|review|locate|bring (?:that |this |it )?up"
    r"|get (?:that|this|those|it|your|the)|figure|calculate|access|dig)\b"
)
_DO_TASK = (
    r"(?:book|process|update|cancel|submit|schedule|reschedule|change|set|sort|run|try|send|add"
    r"|place|do that|take care|work on|transfer|connect|put you)\b"
)
_ADVERBS = r"(?:(?:just|quickly|now|first|go ahead and|go) )*"
_WAIT_REQUEST = re.compile(
    rf"(?:(?:{_ACKNOWLEDGEMENT}|certainly|absolutely|and|now|please|just|kindly) )*(?:"
    rf"(?:(?:(?:give|allow) me |(?:this|it|that) (?:will|may|might|should) (?:\w+ )?take "
    rf"|(?:thisll|itll) (?:\w+ )?take |ill be (?:with you|back) in )?(?:just |only )?{_A_MOMENT}"
    r"|(?:hold on|hang on|hang tight|hold|hold the line|wait|bear with me|stay on the line"
    rf"|stand by|ill be right (?:back|with you))(?: (?:for )?(?:just )?{_A_MOMENT})?)"
    r"(?: please| for me| here| longer| more)*(?: (?:while|as|so|to check|and i|let me)\b.*)?"
    rf"|(?:let me|lemme|allow me to|im (?:just )?going to) {_ADVERBS}(?:{_LOOK_UP}|{_DO_TASK}).*"
    rf"|(?:ill|i will|lets|i need to|i can) {_ADVERBS}{_LOOK_UP}(?<!see)(?<!find).*|lets see"
    r"|(?:im |i am )?(?:just |still |now )?(?:checking|looking|searching|pulling|fetching|loading"
    r"|retrieving|processing|working on|bringing)"
    r"(?: (?:that|this|it|now|into|up|for|on|at|your|the|our|availability)\b(?!.* (?:is|are) ).*)?"
    r"|(?:(?:sólo|solo|só|espere|aguarde|deme|dame|juste|nur) )?"
    r"(?:un|um|une|einen|eine) (?:momento|momentito|segundo|minuto|instante?|moment|seconde"
    r"|augenblick|sekunde)(?: (?:por favor|sil vous plaît|bitte|mientras|enquanto)\b.*)?"
    r"|(?:déj[ae]me|permít[ae]me|voy a|deixa eu|deixe me|vou|laissez moi|je vais) "
    r"(?:ver|verificar|comprobar|revisar|consultar|buscar|checar|vérifier|regarder)\b.*"
    r"|je vérifie\b.*|ne quittez pas|veuillez patienter\b.*|moment bitte|bitte warten(?: sie)?"
    r"|ich (?:schaue|sehe|prüfe) (?:\w+ )*(?:nach|kurz)"
    r")"
)
_NOT_NOW = re.compile(r"\b(?:back to you|you back|later|tomorrow|next week|once|when you|if you)\b")
_ASKS_LISTENER = re.compile(
    r"\A(?:(?:how|what|which|when|where|who) (?:\w+ ){0,2}(?:can|may|would|do|did|is|are) (?:i|you)"
    r"|whats your|what is your|(?:can|could|would|will|do|did|are|have) you|(?:may|can|shall) i"
    r"|is there anything|anything else)\b"
    r"|\b(?:tell me|let me know|go ahead\Z|take your time|im listening|ill wait"
    r"|please (?:say|give|provide|state|enter|press|spell|confirm|repeat|share|choose|describe))\b"
    rf"|\b(?:{GOODBYE}|take care|have an? \w+ (?:day|evening|night|weekend))(?: now| then)?\Z"
)
_BROKEN_OFF = re.compile(r"(?:,|\.\.\.|…|[—–-]|\b(?:the|and|but|your|our|because)\.?)\s*\Z")
_CHECK_IN = re.compile(
    r"\A(?:hello|hi|hey|hola|alô|allô|hallo)\Z|\b(?:(?:you|anyone|anybody) (?:still )?there"
    r"|still (?:with me|on the line)|(?:can|do) you hear me|didnt (?:catch|hear|get) (?:that|you"
    r"|anything)|cant hear you|sigue ahí|ainda está aí|toujours là|noch da)\b"
)


def find_sentence_end(text: str) -> int | None:
    """Return the index just after the first complete sentence in `text`, or None if it has none."""
    return match.end() if (match := _SENTENCE_END.search(text)) else None


def split_sentences(text: str) -> list[str]:
    """Split text into sentences, keeping every character, so that joining them gives the text."""
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    pieces = (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for piece in pieces if piece]


def can_be_said_in(text: str, seconds: float) -> bool:
    """Return whether even a very fast speaker could say the text in that time."""
    return len(text) <= _MAX_CHARACTERS_PER_S * (seconds + 0.5)


def is_backchannel(text: str) -> bool:
    """Return whether the text is only an acknowledgement, such as "mm-hm" or "okay, right"."""
    return not is_question(text) and bool(_BACKCHANNEL.fullmatch(_normalise(text)))


def is_hum(text: str) -> bool:
    """Return whether the text is only a sound such as "mm-hm", which cannot begin a reply."""
    return bool(_HUMS.fullmatch(_normalise(text)))


def has_objection(text: str) -> bool:
    """Return whether the text has a word that interrupts even when said alone, such as "wait"."""
    return bool(_OBJECTION.search(_normalise(text)))


def is_question(text: str) -> bool:
    """Return whether the text ends with a question mark."""
    return bool(_QUESTION_END.search(text[-_MAX_PHRASE_CHARACTERS:]))


def is_broken_off(text: str) -> bool:
    """Return whether the text stops in the middle of a sentence, as "It arrives on the" does."""
    return bool(_BROKEN_OFF.search(text[-_MAX_PHRASE_CHARACTERS:]))


def is_check_in(text: str) -> bool:
    """Return whether the text asks if the other side is still there, as "Hello?" does."""
    return any(_CHECK_IN.search(clause) for clause in _split_clauses(text))


def is_courtesy(sentence: str) -> bool:
    """Return whether a sentence is polite but answers nothing, as "Sure, happy to help." is."""
    clauses = _split_clauses(_FINAL_NAME.sub("", sentence[:_MAX_PHRASE_CHARACTERS]))
    return not is_question(sentence) and all(map(_COURTESY.fullmatch, clauses))


def asks_to_wait(text: str) -> bool:
    """Return whether the text ends by asking the listener to wait, as "Let me check." does."""
    if is_question(text):
        return False
    clauses = _split_clauses(_FINAL_NAME.sub("", text[-_MAX_PHRASE_CHARACTERS:]))
    while clauses and _COURTESY.fullmatch(clauses[-1]):
        clauses.pop()
    last = clauses[-1] if clauses else ""
    return bool(_WAIT_REQUEST.fullmatch(last)) and not _NOT_NOW.search(last)


def judge_completion(text: str) -> Completion:
    """Return whether a speaker who has just said `text` has finished, or has more to say.

    A question, a request or a goodbye ends a turn. A request to wait or a broken-off sentence does
    not. A plain statement can do either.
    """
    if asks_to_wait(text):
        return "continuing"
    ending = text[-_MAX_PHRASE_CHARACTERS:].strip()
    if is_question(ending):
        return "finished"
    if is_broken_off(ending):
        return "continuing"
    clauses = _split_clauses(split_sentences(ending)[-1]) if ending else []
    return "finished" if any(map(_ASKS_LISTENER.search, clauses)) else "unknown"


def _normalise(text: str) -> str:
    return " ".join(split_words(text[:_MAX_PHRASE_CHARACTERS]))


def _split_clauses(text: str) -> list[str]:
    parts = _CLAUSE_END.split(text[:_MAX_PHRASE_CHARACTERS].replace("?", "."))
    return [clause for part in parts if (clause := _normalise(part))]
