"""Parses ordinary words, including contractions, abbreviations and hyphenated words."""

from collections.abc import Iterator

from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens

_CONTRACTION_ENDINGS = {
    "m": ("am",),
    "re": ("are",),
    "ll": ("will",),
    "ve": ("have",),
    "d": ("would", "had"),
    "s": ("is", "has"),
}
_BEFORE_CONTRACTED_IS = {
    "it",
    "that",
    "there",
    "here",
    "he",
    "she",
    "what",
    "who",
    "where",
    "how",
    "when",
}
_AUXILIARIES = {
    *("am", "is", "are", "was", "were", "do", "does", "did", "has", "have", "had"),
    *("can", "could", "will", "would", "shall", "should", "must", "need"),
}
_PREFIXES = {"non", "un", "anti", "dis", "mis", "de", "pre", "re", "semi", "co"}
_ABBREVIATIONS = {
    **{"&": ("and",), "ok": ("okay",), "%": ("percent",), "ext": ("extension",)},
    **{"+": ("plus", "positive"), "-": ("minus", "negative")},
}
# These abbreviations count only when capitalised, because some of them are also ordinary words.
_CAPITALISED_ABBREVIATIONS = {
    short: tuple(full.split("/"))
    for short, _, full in (
        pair.partition("=")
        for pair in """
            mon=monday tue=tuesday tues=tuesday wed=wednesday thu=thursday thur=thursday
            thurs=thursday fri=friday sat=saturday sun=sunday st=street/saint ave=avenue rd=road
            blvd=boulevard dr=drive/doctor ln=lane ct=court hwy=highway pkwy=parkway apt=apartment
            ste=suite mr=mister n=north s=south e=east w=west
        """.split()
    )
}
_FUNCTION_WORDS = {
    *_AUXILIARIES,
    *"""
        a an and as at but by for from if in into of on or so then to with without
    """.split(),
    *"""
        i it its that this the we you your which when please thanks thank yes again
    """.split(),
    *"today tomorrow now correct right okay ok expires ends works matches".split(),
}
_MAX_COMPOUND_TOKENS = 12


def read_word(tokens: Tokens, at: int) -> Term:
    """Parse one word. "Non-refundable" counts as one word, so it does not match "refundable"."""
    token, following = tokens[at], tokens[at + 1]
    is_prefixed = following.gap == "-" or (token.text == "non" and following.gap == " ")
    if tokens.word(at) in _PREFIXES and is_prefixed and following.is_letters:
        return Term("word", at, at + 2, (token.text + following.text,))
    forms = [token.text, *_ABBREVIATIONS.get(tokens.word(at), ())]
    if token.raw[0].isupper():
        forms += _CAPITALISED_ABBREVIATIONS.get(tokens.word(at), ())
    if token.gap == "'" and (token.text != "s" or tokens.word(at - 1) in _BEFORE_CONTRACTED_IS):
        forms += _CONTRACTION_ENDINGS.get(tokens.word(at), ())
    if tokens.next_word(at + 1) == "not":  # "I cannot" must not match "I can".
        forms = [f"{form} (negated)" if form in _AUXILIARIES else form for form in forms]
    return Term("word", at, at + 1, tuple(forms))


def read_words_between(tokens: Tokens, start: int, end: int) -> list[Term]:
    """Return the words inside a value that can be searched for separately, such as "dollars"."""
    return [
        Term("word", at, at + 1, read_word(tokens, at).forms[:1] + _ABBREVIATIONS.get(text, ()))
        for at in range(start, end)
        if (text := tokens[at].text) and not tokens[at].is_digits
    ]


def read_compound_words(tokens: Tokens, at: int) -> Iterator[Term]:
    """Yield the joined form of a split word: "email" for "e-mail", "prepaid" for "pre paid"."""

    def is_joined(position: int) -> bool:
        before, token = tokens[position - 1], tokens[position]
        is_word = all(part.is_letters or part.is_digits for part in (before, token))
        is_number = before.is_digits and token.is_digits
        is_contraction = (
            token.gap == "'" and token.text in _CONTRACTION_ENDINGS and token.text != "s"
        )
        is_word &= not is_contraction  # "I'll" is not "ill".
        return is_word and not is_number and token.gap in ("", "-", "'", ".", "_", "/")

    if tokens.word(at) in _PREFIXES and tokens[at + 1].gap == " ":
        yield Term("word", at, at + 2, (tokens[at].text + tokens[at + 1].text,))
    if is_joined(at) or not tokens[at].is_letters:
        return
    end = at + 1
    while is_joined(end) and end - at < _MAX_COMPOUND_TOKENS:
        end += 1
    if end > at + 1 and not (tokens[end].is_digits and " " not in tokens[end].gap):
        yield Term("word", at, end, ("".join(tokens[index].text for index in range(at, end)),))


def is_before_noun(tokens: Tokens, at: int) -> bool:
    """Return whether the word at `at` could be a noun counted by a number, as in "2 people"."""
    token = tokens[at]
    is_word = token.is_letters and len(token.text) > 1 and token.gap in (" ", "-")
    return is_word and token.text not in _FUNCTION_WORDS
