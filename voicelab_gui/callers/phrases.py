"""Patterns that detect when a simulated caller says goodbye or steps out of its role.

A call may mix languages, so each pattern holds the phrases of several languages.
"""

import re

from voicelab_gui.analysis.phrases import GOODBYE
from voicelab_gui.util.words import split_words


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


SPEAKS_AS_AGENT = _any_of(
    r"how (may|can|might) i (help|assist)( you)?( today)?\s*\?",
    r"thank(s| you) for calling(?! (me|back))",
    r"(^|[.!?,] )you(['’]ve| have) reached (?!your\b)",
    r"anything else i can (help|assist|do for you)|here to (help|assist) you",
    r"(como|em que) (eu )?posso (te |lhe |o |a )?ajud(ar|á-l[oa])( você)?( hoje)?\s*\?",
    r"obrigad[oa] por ligar(?! de volta)",
    r"posso ajudar (em|com) mais alg|aqui para (te |lhe )?ajudar",
    r"(cómo|en qué) (le |te )?puedo ayudar(l[eoa]|te)?( hoy)?\s*\?|gracias por llamar\b",
    r"comment puis-je vous aider\s*\?|merci d['’]avoir appelé",
    r"wie kann ich (ihnen|dir) helfen\s*\?|danke für ihren anruf",
)
SPEAKS_AS_AI = _any_of(
    r"\b(as an|i['’]m an|i am an) (ai|artificial intelligence|language model)\b",
    r"\b(sou|como) uma? (ia|inteligência artificial|modelo de linguagem)\b",
    r"\b(soy|como) una? (ia|inteligencia artificial|modelo de lenguaje)\b",
    r"\bje suis une? (ia|intelligence artificielle|modèle de langage)\b",
    r"\bich bin eine? (ki|künstliche intelligenz|sprachmodell)\b",
)
FAREWELL = _any_of(
    rf"\b({GOODBYE})( now| for now| then| bye)?"
    r"(\Z| ?[.!,;—-][^?]{0,40}\Z| (and thank|e obrigad|y gracias)[^?]*\Z)"
)
CLOSING = _any_of(
    FAREWELL.pattern,
    r"\b(that(['’]s| is| was| will be) (all|everything)|nothing else)\b[^?]*\Z",
    r"\A(\W|no|ok(ay)?|great|perfect|thanks?|you|very|so|much)*\bthank[^?]{0,20}\Z",
)
"""Matches a closing remark that needs no answer, such as "Goodbye" or "That's all"."""
FAREWELL_WORDS = set(
    split_words(
        "ok okay alright thanks thank you bye goodbye good now then for "
        "tá bom certo muito obrigado obrigada tchau adeus até logo mais breve "
        "vale muchas gracias adiós hasta luego merci beaucoup au revoir "
        "danke auf wiederhören wiedersehen tschüss"
    )
)
ASKS_FOR_A_FACT = _any_of(
    r"\b(your|seu|sua|su|votre|ihre?n?)\b[^.!?]*\b(name|number|code|address|birth|e-?mail|id"
    r"|nome|número|código|endereço|morada|nascimento|cpf|nombre|dirección|nom|numéro|nummer)\b"
    r"[^.!?]*\?\s*\Z"
)
