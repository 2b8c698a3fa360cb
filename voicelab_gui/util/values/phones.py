"""Matches a phone number that has a country code with the same number in its national form."""

from dataclasses import replace

from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens

_LENGTHS = range(7, 17)


def read_international_number(tokens: Tokens, number: Term) -> Term | None:
    """Read a digit string as a phone number, if "+" or North America's "1-" stands before it."""
    digits, start = number.forms[0], number.start
    if not _may_be_phone(number):
        return None
    has_plus = tokens[start - 1].text in ("+", "plus") and tokens[start].gap in ("", " ")
    is_north_american = number.end > start + 1 and len(digits) == 11 and digits[0] == "1"
    if not (has_plus or is_north_american):
        return None
    import phonenumbers

    try:
        parsed = phonenumbers.parse(f"+{digits}")
    except phonenumbers.NumberParseException:
        return None
    national = phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL)
    plain_forms = ("".join(filter(str.isdigit, national)), digits)
    return Term(
        "phone",
        start - has_plus,
        number.end,
        (phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.E164),),
        implies=plain_forms,
        accepts=tuple(f"national {form}" for form in plain_forms),
        written_forms=tuple(f"+{each}" if has_plus else each for each in number.written_forms),
    )


def add_national_form(term: Term) -> Term:
    """Let a long digit string satisfy a search for the same number with its country code."""
    if not _may_be_phone(term):
        return term
    return replace(term, implies=(*term.implies, f"national {term.forms[0]}"))


def _may_be_phone(term: Term) -> bool:
    return term.kind == "number" and len(term.forms[0]) in _LENGTHS and term.forms[0].isdigit()
