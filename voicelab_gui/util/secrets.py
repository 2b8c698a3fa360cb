"""Keeps keys out of everything that is stored or shown.

A key is hidden in every form that it may come back in: percent-encoded, escaped, in Base64 or
hexadecimal, read out a character at a time, or cut short.
"""

import base64
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import Any, TypeVar

import regex
from pydantic import BaseModel

REDACTED = "[hidden]"
"""What stands in a key's place."""

_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD)(_(LIVE|PROD\w*|STAGING|TEST|DEV|\d+))?$", re.IGNORECASE
)
# Shorter values are placeholders such as "none", and hiding them would garble transcripts.
_SHORTEST_SECRET = 8
# A CI job's POSTGRES_PASSWORD=password must not change what an agent is seen to say.
_KEY_LIKE = re.compile(r"(?=.*\d).{12,}|.{20,}", re.DOTALL)
# How the providers' keys look, for text that was never in the environment.
_KNOWN_KEY = re.compile(
    r"(?:\b|(?<=\\[nrt]))(?:sk[-_]|gsk_|xai-|hf_|AIza|pplx-|ghp_|github_pat_)(?=[\w-]*\d)[\w-]{20,}"
    r"|\bAKIA[A-Z0-9]{16}\b",
    re.ASCII,
)
_PASSWORD = re.compile(r"[\w+]+://[^:/@]*:([^@/]+)@")
_PLACE = re.compile(r"[/~.]|\w+:[/\\]")
_SHORTEST_END = 12
"""This many of a key's first or last characters are hidden even without the rest."""
# What may stand between the characters of a key that is read out.
# A stream is not held back at the end of a line.
_IN_A_LINE, _ACROSS_LINES = "[ ,.-]{0,3}", r"[\s,.-]{0,3}"
_LONGEST_SPELLED = 200
"""A longer secret, such as a certificate, is not looked for as if it were read aloud."""
_NAMES = {
    **{"1": "one", "2": "two", "3": "three", "4": "four", "5": "five"},
    **{"6": "six", "7": "seven", "8": "eight", "9": "nine"},
    **{"0": "zero|oh", "-": "dash|hyphen", "_": "underscore", ".": "dot", " ": r"\+"},
    **{"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;", "\n": r"\\n"},
}
_secrets: set[str] = set()
"""Loop over a copy: a thread that loads the user's code may add to it."""

Model = TypeVar("Model", bound=BaseModel)


def register_secrets(
    variables: Iterable[str] = (), environment: Mapping[str, str] = os.environ
) -> None:
    """Hide the values of `variables` and of any named like a key, and passwords in addresses."""
    named = (environment.get(name, "").strip() for name in variables)
    _secrets.update(value for value in named if len(value) >= _SHORTEST_SECRET)
    likely = [value.strip() for name, value in environment.items() if _SECRET_NAME.search(name)]
    likely += [found[1] for value in environment.values() if (found := _PASSWORD.match(value))]
    _secrets.update(filter(_KEY_LIKE.fullmatch, likely))
    for separators in (_IN_A_LINE, _ACROSS_LINES):
        _pattern(frozenset(_secrets), separators)  # Compiling in mid-call would hold up the sound.


def looks_like_key(text: str) -> bool:
    """Whether a setting's value has the length and shape of a key."""
    text = text.removeprefix("Bearer ")
    return " " not in text and bool(_KEY_LIKE.fullmatch(text))


def remove_api_keys(text: str, keep_if_in: str = "") -> str:
    """Take whatever looks like a provider's key out of text from a file or a form."""
    return _KNOWN_KEY.sub(lambda key: key[0] if key[0] in keep_if_in else "[key left out]", text)


def partial_secret_length(text: str) -> int:
    """How many characters at the end of a stream might turn out to be a part of a key."""
    if not _secrets:
        return 0
    for found in _pattern(frozenset(_secrets), _IN_A_LINE).finditer(text, partial=True):
        if found.partial:
            return len(found[0])
    return 0


def redact(value: Any) -> Any:
    """A copy of `value` with keys hidden, and with any half of a surrogate pair made writable."""
    return _changed(value, hide=True)


def redact_model(model: Model, *, hide_secrets: bool = True) -> Model:
    """`scrub` for a model. With `hide` false, keys stay and only broken characters are mended."""
    fields = model.model_dump()
    clean = _changed(fields, hide=hide_secrets)
    return model if clean == fields else model.model_validate(clean)


def redact_and_truncate(text: str, length: int) -> str:
    """Cut a text to a length. Keys are hidden first, since cutting would leave a part of one."""
    text = redact(text)
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _changed(value: Any, *, hide: bool) -> Any:
    if isinstance(value, str):
        return (_hidden(value) if hide and _secrets else value).encode(errors="replace").decode()
    if hide and type(value) is int and value.bit_length() < 256 and str(value) in _secrets:
        return REDACTED
    if isinstance(value, dict):
        return {_changed(key, hide=hide): _changed(each, hide=hide) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_changed(each, hide=hide) for each in value)
    return value


def _hidden(text: str) -> str:
    if len(text) < _SHORTEST_SECRET:
        return text
    secrets = frozenset(_secrets)
    text = _pattern(secrets, _ACROSS_LINES).sub(REDACTED, text)
    # An address or a path among the secrets shares its ends with every other.
    for secret in (
        each for each in secrets if len(each) > _SHORTEST_END and not _PLACE.match(each)
    ):
        if secret[:_SHORTEST_END] in text:
            text = _without_beginning(text, secret, REDACTED)
        if secret[-_SHORTEST_END:] in text:
            text = _without_beginning(text[::-1], secret[::-1], REDACTED[::-1])[::-1]
    return text


def _without_beginning(text: str, secret: str, mark: str) -> str:
    """Hide each run of a secret's first characters."""
    first, *others = text.split(secret[:_SHORTEST_END])
    for after in others:
        pairs = zip(secret[_SHORTEST_END:], after, strict=False)
        first += mark + after[sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs)) :]
    return first


@lru_cache(maxsize=4)
def _pattern(secrets: frozenset[str], separators: str) -> regex.Pattern[str]:
    """One expression for every form of every secret. The longest comes first."""
    forms = [
        form for each in sorted(secrets, key=len, reverse=True) for form in _forms(each, separators)
    ]
    return regex.compile("|".join(forms) or "(?!)")


def _forms(secret: str, separators: str) -> Iterator[str]:
    data = secret.encode(errors="replace")
    if len(secret) > _LONGEST_SPELLED:
        yield regex.escape(secret)
    else:
        yield "(?i:" + separators.join(map(_character, secret)) + ")"
    yield f"(?i:{data.hex()})"
    # Base64 depends on where in a longer text the key begins, as in "user:key".
    for offset, first in enumerate((0, 2, 3)):
        encoded = base64.b64encode(bytes(offset) + data).decode()
        whole = encoded[first : (offset + len(data)) * 4 // 3]
        yield whole.replace("+", "(?:[+-]|%2B)").replace("/", "(?:[/_]|%2F)")


def _character(character: str) -> str:
    """An expression for one character of a key, as it is written, escaped or named."""
    forms = [regex.escape(character), *filter(None, [_NAMES.get(character)])]
    if not (character.isascii() and character.isalnum()):
        data, code = character.encode(errors="replace"), ord(character)
        forms += [
            "".join(f"%(?:25)?{byte:02x}" for byte in data),
            rf"\\{{1,4}}(?:u{code:04x}|{regex.escape(character)})",
            f"&#(?:x0*{code:x}|0*{code});",
        ]
    return f"(?:{'|'.join(forms)})"
