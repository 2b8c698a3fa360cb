"""Reads ordinary words, with their contractions, abbreviations and hyphens."""

from collections.abc import Iterator

from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens

_CONTRACTED = {
    "m": ("am",),
    "re": ("are",),
    "ll": ("will",),
    "ve": ("have",),
    "d": ("would", "had"),
    "s": ("is", "has"),
}
_TAKE_IS = {"it", "that", "there", "here", "he", "she", "what", "who", "where", "how", "when"}
_AUXILIARIES = {
    *("am", "is", "are", "was", "were", "do", "does", "did", "has", "have", "had"),
    *("can", "could", "will", "would", "shall", "should", "must", "need"),
}
_PREFIXES = {"non", "un", "anti", "dis", "mis", "de", "pre", "re", "semi", "co"}
_ABBREVIATIONS = {
    **{"&": ("and",), "ok": ("okay",), "%": ("percent",), "ext": ("extension",)},
    **{"+": ("plus", "positive"), "-": ("minus", "negative")},
}
# These count only with a capital, since some are words too.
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
_LONGEST_COMPOUND = 12


def read_word(tokens: Tokens, at: int) -> Term:
    """Read one word. "Non-refundable" is one word, so it does not hold "refundable"."""
    token, following = tokens[at], tokens[at + 1]
    is_prefixed = following.gap == "-" or (token.text == "non" and following.gap == " ")
    if tokens.word(at) in _PREFIXES and is_prefixed and following.is_letters:
        return Term("word", at, at + 2, (token.text + following.text,))
    forms = [token.text, *_ABBREVIATIONS.get(tokens.word(at), ())]
    if token.raw[0].isupper():
        forms += _CAPITALISED_ABBREVIATIONS.get(tokens.word(at), ())
    if token.gap == "'" and (token.text != "s" or tokens.word(at - 1) in _TAKE_IS):
        forms += _CONTRACTED.get(tokens.word(at), ())
    if tokens.next_word(at + 1) == "not":  # "I cannot" does not hold "I can".
        forms = [f"{form} (negated)" if form in _AUXILIARIES else form for form in forms]
    return Term("word", at, at + 1, tuple(forms))


def read_words_between(tokens: Tokens, start: int, end: int) -> list[Term]:
    """The words inside a value that can be looked for alone, such as "dollars" or "evening"."""
    return [
        Term("word", at, at + 1, read_word(tokens, at).forms[:1] + _ABBREVIATIONS.get(text, ()))
        for at in range(start, end)
        if (text := tokens[at].text) and not tokens[at].is_digits
    ]


def read_compound_words(tokens: Tokens, at: int) -> Iterator[Term]:
    """Read "e-mail" as "email" too, and "pre approved" as "preapproved"."""

    def is_joined(position: int) -> bool:
        before, token = tokens[position - 1], tokens[position]
        is_word = all(each.is_letters or each.is_digits for each in (before, token))
        is_number = before.is_digits and token.is_digits
        is_contraction = token.gap == "'" and token.text in _CONTRACTED and token.text != "s"
        is_word &= not is_contraction  # "I'll" is not "ill".
        return is_word and not is_number and token.gap in ("", "-", "'", ".", "_", "/")

    if tokens.word(at) in _PREFIXES and tokens[at + 1].gap == " ":
        yield Term("word", at, at + 2, (tokens[at].text + tokens[at + 1].text,))
    if is_joined(at) or not tokens[at].is_letters:
        return
    end = at + 1
    while is_joined(end) and end - at < _LONGEST_COMPOUND:
        end += 1
    if end > at + 1 and not (tokens[end].is_digits and " " not in tokens[end].gap):
        yield Term("word", at, end, ("".join(tokens[each].text for each in range(at, end)),))


def is_before_noun(tokens: Tokens, at: int) -> bool:
    """Whether the word here may be what the number before it counts, as in "2 people"."""
    token = tokens[at]
    is_word = token.is_letters and len(token.text) > 1 and token.gap in (" ", "-")
    return is_word and token.text not in _FUNCTION_WORDS
