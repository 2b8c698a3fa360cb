"""Recognises the phrases that manage a conversation, such as "mm-hm" and "let me check".

The patterns cover English, and the most common phrases of Spanish, Portuguese, French and German.
Text is put in lower case and stripped of punctuation before matching, so a pattern spells "I'll" as
"ill".
"""

import re
from typing import Literal

from voicelab_gui.util.words import split_words

KNOWN_LANGUAGES = ("en", "es", "pt", "fr", "de")
GOODBYE = (
    r"good-?\s?bye|bye|tchau|adeus|até (logo|mais|breve)|adiós|hasta luego|au revoir"
    r"|auf wieder(hören|sehen)|tschüss?"
)
Completion = Literal["continuing", "finished", "may_continue", "unknown"]
"""What a speaker's words show about whether the turn is over, from the strongest sign down."""

_MAX_PHRASE_CHARACTERS = 300
"""Only this much of a sentence is examined. The phrases are all shorter."""
_MAX_CHARACTERS_PER_S = 30
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z][a-z])(?<!\b\w)(?<![.!?…]{2})[.!?…]++[\"')]*\s+|(?<=\d)[.!?]\s+|[。！？\n]"
)
_CLAUSE_END = re.compile(r"[,;:…—–!?]| - |(?<!\bDr)(?<!\bM[rs])(?<!\bMrs)\.")
_FINAL_NAME = re.compile(r", (?:(?:Mrs?|Ms|Dr)\.? )?(?!\w+day)[A-Z][a-z]+\W*\Z")
"""Matches the listener's name at the end of a sentence, as in "One moment, John."."""
_QUESTION_END = re.compile(r"[?？؟][\"'”’)\s!]*\Z")

_HUM = r"(?:m|mm+|m+h+m*|h+m+|u+h+|u+m+|huh|a+h+a?|o+h+|uhum|aham|ajá)"
_ACKNOWLEDGEMENT = (
    rf"(?:{_HUM}|ok|okay|right|all right|alright|sure thing|sure|i see|got it|gotcha|understood"
    r"|great|good|cool|nice|fine|wow|perfect|excellent|wonderful|of course|no problem|no worries"
    r"|thanks|thank you|makes sense|that makes sense|sounds good|well|so"
    r"|vale|claro|bien|entiendo|gracias|certo|tá|bom|entendi|obrigad[oa]"
    r"|daccord|je vois|merci|genau|gut|klar|verstehe|ach so|danke)"
)
_YES = (
    r"(?:yes|yeah|yep|yup|ya|yah|true|exactly|go on|i know|im with you|keep going|go ahead"
    r"|fair enough|(?:thats )?(?:fine|good to know|right|true)|sí|sim|oui|ouais|ja)"
)
# Each repeated word is an atomic group, or a looping transcript would take exponential time.
_HUMS = re.compile(rf"(?>{_HUM}(?: |\Z))+")
_BACKCHANNEL = re.compile(rf"(?>(?:{_YES}|{_ACKNOWLEDGEMENT})(?: |\Z))+")
_OBJECTION = re.compile(
    r"\b(?:wait|stop|no|nope|not|hold|hang|sorry|excuse|pardon|what|hello|hey|but|actually|wrong"
    r"|i|im|my|can|cancel|agent|operator|human|help|espera|espere|para|não|perdón|desculp[ae]|non|attendez"
    r"|nein|halt|stopp|moment)\b"
)
_COURTESY = re.compile(
    rf"(?>(?:{_ACKNOWLEDGEMENT}|certainly|absolutely|please|sir|maam|madam)(?: |\Z))+"
    r"|(?:thanks|thank you)(?: so much| very much)? for .*"
    r"|(?:(?:im|i am) )?(?:\w+ )?sorry(?: (?:to hear|about|for) .*)?|i apologi[sz]e(?: for .*)?"
    r"|i (?:completely |totally )?understand|(?:thats a )?(?:good|great) question"
    r"|(?:i can (?:\w+ly )?|(?:\w+ ){0,3}(?:happy|glad) to )(?:help|assist|do that)\b.*"
)

_A_MOMENT = (
    r"(?:(?:one|1|two|a|a few|a couple(?: of)?|another) (?:(?:quick|more|brief) )?"
    r"(?:moment|second|sec|minute|tick)s?|a bit|a little longer)"
)
_LOOK_UP = (
    r"(?:double check|check|look(?! forward)|(?:take|have) a (?:quick )?(?:look|peek)|search|pull"
    r"|fetch|grab|retrieve|verify|review|locate|bring (?:that |this |it )?up|find out|calculate"
    r"|see (?:what|if|whether|when|which)|get (?:that|this|those|it) (?:\w+ )?for you|access|dig)\b"
)
_DO_TASK = (
    r"(?:see(?! you)|find|think|figure|get (?:that|this|those|it|you|your|the)|book|process|update"
    r"|cancel|submit|(?:re)?schedule|reserve|change|set|sort|run|try|add|place|apply|open"
    r"|do that|take care|work on|transfer|connect|put|make (?:that|the|those))\b"
)
_IN_PROGRESS = (
    r"(?:checking|looking(?! forward)|searching|pulling|fetching|loading|retrieving|processing"
    r"|working on|bringing|verifying|reviewing|updating|booking|cancell?ing|submitting|running"
    r"|getting|finding|locating|scheduling|placing|putting|adding|calculating|transferring"
    r"|connecting|waiting (?:for|on) (?:the|that|it))\b"
)
_ADVERBS = r"(?:(?:just|quickly|now|first|still|go ahead and|go) )*"
_WAIT_TAIL = r"(?: please| for me| here| longer| more)*(?: (?:while|as|so|to|and i|let me)\b.*)?"
# These phrases are clear wherever they stand, as in a transcript that has no punctuation.
_CLEAR_WAIT_REQUEST = re.compile(
    rf"\b(?:(?:give|allow) me (?:just )?{_A_MOMENT}{_WAIT_TAIL}|bear with me(?: .*)?"
    rf"|(?<!wont )(?<!doesnt )(?<!not )(?:let me|lemme|allow me to) "
    rf"{_ADVERBS}(?:{_LOOK_UP}|{_DO_TASK}).*"
    rf"|(?:ill|i will|lets|i need to|im (?:just )?going to) {_ADVERBS}{_LOOK_UP}.*"
    rf"|ill go ahead and {_DO_TASK}.*"
    rf"|(?:im|i am|just) {_ADVERBS}{_IN_PROGRESS}.*|ill be right (?:back|with you)(?: with you)?"
    rf"|(?:one|just a) (?:moment|second|sec)(?: please| while .*)"
    r"|(?:déj[ae]me|permít[ae]me|voy a|deixa eu|deixe me|vou|laissez moi|je vais) "
    r"(?:ver|verificar|comprobar|revisar|consultar|buscar|checar|vérifier|regarder)\b.*"
    r"|je (?:vérifie|regarde|consulte|cherche)\b.*|ne quittez pas|veuillez patienter\b.*"
    r"|(?:estoy|estou) (?:verificando|revisando|buscando|consultando)\b.*"
    r"|ich (?:schaue|sehe|prüfe) (?:\w+ )*(?:nach|kurz)\b.*"
    r")\Z"
)
# These phrases are requests to wait only if they make up the whole clause.
_WAIT_REQUEST = re.compile(
    rf"(?>(?:{_ACKNOWLEDGEMENT}|{_YES}|certainly|absolutely|and|now|please|just|kindly) )*(?:"
    r"(?:(?:this(?:ll| will| may| might| should) (?:\w+ )?take "
    rf"|ill be (?:with you|back) in )?(?:just |only )?{_A_MOMENT}(?<!minutes)"
    r"|(?:hold on|hang on|hang tight|sit tight|hold|hold the line|wait|stay on the line|stand by)"
    rf"(?! to )(?: (?:for )?(?:just )?{_A_MOMENT})?){_WAIT_TAIL}|lets see|almost (?:there|done)"
    rf"|{_ADVERBS}{_IN_PROGRESS}(?!.* (?:is|are|takes|costs|will|can|requires|has)\b)"
    r"(?: (?:that|this|it|you|now|into|up|for|on|at|your|the|our|availability)\b.*|.* now)?"
    r"|(?:(?:sólo|solo|só|espere|aguarde|deme|dame|juste|nur) )?"
    r"(?:un|um|une|einen|eine) (?:momento|momentito|segundo|minuto|instante?|moment|seconde"
    r"|augenblick|sekunde)(?: (?:por favor|sil vous plaît|bitte|mientras|enquanto)\b.*)?"
    r"|moment bitte|bitte warten(?: sie)?"
    r")"
)
_HINT_OF_ACTION = re.compile(
    r"\b(?:ill|i will|let me|lets"
    r"|(?:im|i am|were|now|still|just|is being|its) (?:\w+ )?\w+(?:ing|ed)"
    r"|i (?:want|need|have) to|hang|hold|holding|bear|patience|on the line|on it|nearly|almost"
    r"|be long|moment\w*|seconds?|secs?|minutes?|tick|jiffy|instant\w*|segund\w+|augenblick"
    r"|\w+ing (?:the|your|that|this|those|it|you|again|now|up|into|through|for)"
    r"|\w+[ae]ndo|voy a|vou|je vais|je \w+e|gerade|kurz)\b"
)
_AFTER_WAIT_REQUEST = re.compile(r"por favor|sil vous plaît|bitte|(?:while|mientras|enquanto) .*")
_NOT_NOW = re.compile(
    r"\b(?:back to you|you back)\b"
    r"|\b(?:ill|i will|going to)\b.*"
    r"\b(?:later|(?<!for )tomorrow|(?<!for )next week|once|when you)\b"
)
_CALLER_WAIT_REQUEST = re.compile(
    rf"\b(?:(?:hold|hang) on|bear with me|(?:give me|just|wait) {_A_MOMENT}"
    r"|one (?:moment|sec(?:ond)?)"
    r"|let me (?:just )?(?:check|see|look|find|get|grab|think|ask)|un momento|um momento)\b"
)
_ASKS_LISTENER = re.compile(
    r"\A(?:(?:how|what|which|when|where|who) (?:\w+ ){0,2}(?:can|may|would|do|did|is|are) (?:i|you)"
    r"|(?:can|could|would|will|do|did|are|have) you|(?:may|can|shall) i"
    r"|is there anything|anything else)\b"
    r"|\b(?:(?:tell|read) me|give me (?:the|your)|up to you|youre ready|let me know"
    r"|go ahead\Z|take your time|im listening|ill (?:wait|hold)"
    r"|(?:whats|what is) your|i (?:just )?need your|(?:is|did i get) that (?:right|correct)\Z"
    r"|please (?:say|give|provide|state|enter|press|spell|confirm|repeat|share|choose|describe))\b"
    rf"|\b(?:{GOODBYE}|take care|have an? \w+ (?:day|evening|night|weekend))"
    r"(?: now| for now| then)?\Z"
)
_ASKS_TO_HOLD = re.compile(
    r"\b(?:give me (?:a|one) (?:mo|sec|min)|you (?:\w+ )?(?:hold|wait|bear))", re.IGNORECASE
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
    if len(text) > _MAX_PHRASE_CHARACTERS or is_question(text):
        return False
    return bool(_BACKCHANNEL.fullmatch(_normalise(text)))


def is_hum(text: str) -> bool:
    """Return whether the text is only a listening sound, such as "mm-hm", with no real word."""
    return bool(_HUMS.fullmatch(_normalise(text)))


def claims_floor(text: str) -> bool:
    """Return whether even a brief remark is meant to interrupt, as "Wait" and "Never mind" are."""
    words = _normalise(text)
    return is_question(text) or " " in words or bool(_OBJECTION.search(words))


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
    while clauses and (
        _COURTESY.fullmatch(clauses[-1]) or _AFTER_WAIT_REQUEST.fullmatch(clauses[-1])
    ):
        clauses.pop()
    last = clauses[-1] if clauses else ""
    is_request = _WAIT_REQUEST.fullmatch(last) or _CLEAR_WAIT_REQUEST.search(last)
    return bool(is_request) and not (_NOT_NOW.search(last) or _ASKS_LISTENER.search(last))


def caller_asks_to_wait(text: str) -> bool:
    """Return whether a caller's last sentence asks the agent to wait, as "Hold on." does.

    The agent's phrases do not apply, because a caller's "I'm looking for..." is a request.
    """
    sentences = split_sentences(text[-_MAX_PHRASE_CHARACTERS:].strip())
    return bool(sentences and _CALLER_WAIT_REQUEST.search(_normalise(sentences[-1])))


def is_closing_prompt(text: str) -> bool:
    """Return whether the text begins by asking if the caller needs anything else."""
    return bool(text) and "anything else" in _normalise(split_sentences(text)[0])


def hints_at_action(text: str) -> bool:
    """Return whether the text might announce something that the speaker is about to do.

    Many ordinary statements also match, so rely on a match only if a long pause follows the text.
    """
    return bool(_HINT_OF_ACTION.search(_normalise(text)))


def judge_completion(text: str) -> Completion:
    """Return whether a speaker who has just said `text` has finished, or has more to say.

    A question, a request for something or a goodbye means that the speaker has finished. "One
    moment" or an incomplete sentence means that more is coming. A plain statement could mean
    either.
    """
    if asks_to_wait(text):
        return "continuing"
    ending = text[-_MAX_PHRASE_CHARACTERS:].strip()
    if is_question(ending):
        # After "Can you hold?", one agent waits for a yes and another goes on.
        return "unknown" if _ASKS_TO_HOLD.search(split_sentences(ending)[-1]) else "finished"
    if is_broken_off(ending):
        return "continuing"
    clauses = _split_clauses(split_sentences(ending)[-1]) if ending else []
    if any(map(_ASKS_LISTENER.search, clauses)):
        return "finished"
    return "may_continue" if hints_at_action(ending) else "unknown"


def _normalise(text: str) -> str:
    return " ".join(split_words(re.sub("['’]", "", text[:_MAX_PHRASE_CHARACTERS])))


def _split_clauses(text: str) -> list[str]:
    parts = _CLAUSE_END.split(text[:_MAX_PHRASE_CHARACTERS])
    return [clause for part in parts if (clause := _normalise(part))]
