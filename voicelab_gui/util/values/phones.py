"""Matches a phone number that has a country code with the same number in its national form."""

from dataclasses import replace

from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens

_PHONE_NUMBER_LENGTHS = range(7, 17)


def read_international_number(tokens: Tokens, number: Term) -> Term | None:
    """Parse a digit string as a phone number if it begins with "+" or North America's "1-"."""
    digits = number.forms[0]
    start = number.start
    if not _may_be_phone(number):
        return None
    has_plus = tokens[start - 1].text in ("+", "plus") and tokens[start].gap in ("", " ")
    has_country_and_area_code = digits[0] == "1" and digits[1] != "0"
    is_north_american = number.end > start + 1 and len(digits) == 11 and has_country_and_area_code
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
        start - 1 if has_plus else start,
        number.end,
        (phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.E164),),
        implies=plain_forms,
        accepts=tuple(f"national {form}" for form in plain_forms),
        written_forms=tuple(f"+{form}" if has_plus else form for form in number.written_forms),
    )


def add_national_form(term: Term) -> Term:
    """Mark a parsed number as a possible phone number that lacks its country code.

    In the returned copy, "555 010 4072" matches a search for "+1 555 010 4072". Anything that
    cannot be a phone number is returned unchanged.
    """
    if not _may_be_phone(term):
        return term
    return replace(term, implies=(*term.implies, f"national {term.forms[0]}"))


def _may_be_phone(term: Term) -> bool:
    return (
        term.kind == "number"
        and len(term.forms[0]) in _PHONE_NUMBER_LENGTHS
        and term.forms[0].isdigit()
    )
