"""Keeps keys out of everything that is stored or shown.

A key is hidden in every form that it may come back in: percent-encoded, escaped, in Base64 or
hexadecimal, read out a character at a time, or cut short.
"""

import base64
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any, TypeVar

import regex
from pydantic import BaseModel

HIDDEN = "[hidden]"
"""What stands in a key's place."""

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# Shorter values are placeholders such as "none", and hiding them would garble transcripts.
_SHORTEST_SECRET = 8
# A CI job's POSTGRES_PASSWORD=password must not change what an agent is seen to say.
_KEY_LIKE = re.compile(r"(?=.*\d)\S{12,}|\S{20,}")
# How the providers' keys look, for text that was never in the environment.
_KNOWN_KEY = re.compile(
    r"(?:\b|(?<=\\[nrt]))(?:sk[-_]|gsk_|xai-|hf_|AIza|pplx-|ghp_|github_pat_)(?=[\w-]*\d)[\w-]{20,}"
    r"|\bAKIA[A-Z0-9]{16}\b",
    re.ASCII,
)
_SHORTEST_BEGINNING = 12
"""This many of a key's first characters are hidden even without the rest."""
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


def learn_secrets(variables: Iterable[str] = ()) -> None:
    """Hide the values of `variables`, and of any variable whose name suggests a key."""
    named = (os.environ.get(name, "").strip() for name in variables)
    _secrets.update(value for value in named if len(value) >= _SHORTEST_SECRET)
    likely = (value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name))
    _secrets.update(filter(_KEY_LIKE.fullmatch, likely))
    _pattern(frozenset(_secrets))  # Compiling it in mid-call would hold up the sound.


def looks_like_key(text: str) -> bool:
    """Whether a setting's value has the length and shape of a key."""
    return bool(_KEY_LIKE.fullmatch(text.removeprefix("Bearer ")))


def without_keys(text: str, unless_in: str = "") -> str:
    """Take whatever looks like a provider's key out of text from a file or a form."""
    return _KNOWN_KEY.sub(lambda key: key[0] if key[0] in unless_in else "[key left out]", text)


def unfinished_secret(text: str) -> int:
    """How many characters at the end of a stream might turn out to be a part of a key."""
    if not _secrets:
        return 0
    for found in _pattern(frozenset(_secrets)).finditer(text, partial=True):
        if found.partial:
            return len(found[0])
    return 0


def scrub(value: Any) -> Any:
    """A copy of `value` with keys hidden, and with any half of a surrogate pair made writable."""
    return _changed(value, hide=True)


def scrubbed(model: Model, *, hide: bool = True) -> Model:
    """`scrub` for a model. With `hide` false, keys stay and only broken characters are mended."""
    fields = model.model_dump()
    clean = _changed(fields, hide=hide)
    return model if clean == fields else model.model_validate(clean)


def shortened(text: str, length: int) -> str:
    """Cut a text to a length. Keys are hidden first, since cutting would leave a part of one."""
    text = scrub(text)
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _changed(value: Any, *, hide: bool) -> Any:
    if isinstance(value, str):
        return (_hidden(value) if hide and _secrets else value).encode(errors="replace").decode()
    if isinstance(value, dict):
        return {_changed(key, hide=hide): _changed(each, hide=hide) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_changed(each, hide=hide) for each in value)
    return value


def _hidden(text: str) -> str:
    if len(text) < _SHORTEST_SECRET:
        return text
    secrets = frozenset(_secrets)
    text = _pattern(secrets).sub(HIDDEN, text)
    # An address among the secrets shares its beginning with every other address.
    for secret in (each for each in secrets if "://" not in each):
        while (start := text.find(secret[:_SHORTEST_BEGINNING])) >= 0 and secret not in HIDDEN:
            pairs = zip(secret, text[start : start + len(secret)], strict=False)
            length = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
            text = text[:start] + HIDDEN + text[start + length :]
    return text


@lru_cache(maxsize=4)
def _pattern(secrets: frozenset[str]) -> regex.Pattern[str]:
    """One expression for every form of every secret. The longest comes first."""
    forms = [form for each in sorted(secrets, key=len, reverse=True) for form in _forms(each)]
    return regex.compile("|".join(forms) or "(?!)")


def _forms(secret: str) -> Iterator[str]:
    data = secret.encode(errors="replace")
    if len(secret) > _LONGEST_SPELLED:
        yield regex.escape(secret)
    else:
        yield "(?i:" + "[ ,.-]{0,3}".join(map(_character, secret)) + ")"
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
            rf"\\+(?:u{code:04x}|{regex.escape(character)})",
            f"&#(?:x0*{code:x}|0*{code});",
        ]
    return f"(?:{'|'.join(forms)})"
