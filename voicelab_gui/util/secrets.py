"""Removes API keys and other secrets from everything that is stored or shown.

A secret is hidden in every form that it may appear in: percent-encoded, escaped, in Base64 or
hexadecimal, spelled out one character at a time, or truncated.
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
"""The text that replaces a secret."""

_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD)(_(LIVE|PROD\w*|STAGING|TEST|DEV|\d+))?$", re.IGNORECASE
)
# Shorter values are placeholders such as "none", and hiding them would garble transcripts.
_MIN_SECRET_LENGTH = 8
# Only key-like values are hidden, so that POSTGRES_PASSWORD=password does not alter transcripts.
_KEY_LIKE = re.compile(r"(?=.*\d).{12,}|.{20,}", re.DOTALL)
# These are the key formats of well-known providers, for keys that are not in the environment.
_KNOWN_KEY = re.compile(
    r"(?:\b|(?<=\\[nrt]))(?:sk[-_]|gsk_|xai-|hf_|AIza|pplx-|ghp_|github_pat_)(?=[\w-]*\d)[\w-]{20,}"
    r"|\bAKIA[A-Z0-9]{16}\b",
    re.ASCII,
)
_URL_PASSWORD = re.compile(r"[\w+]+://[^:/@]*:([^@/]+)@")
_PATH_OR_URL = re.compile(r"[/~.]|\w+:[/\\]")
_MIN_FRAGMENT_LENGTH = 12
"""The start or end of a secret is hidden if at least this many of its characters appear."""
# These patterns match what may separate the characters of a secret that is spelled out.
# Streams use the first pattern, so that output is never delayed past the end of a line.
_SEPARATORS_IN_LINE = "[ ,.-]{0,3}"
_SEPARATORS_ACROSS_LINES = r"[\s,.-]{0,3}"
_MAX_SPELLED_LENGTH = 200
"""A longer secret, such as a certificate, is not searched for in spelled-out form."""
_CHARACTER_ALIASES = {
    **{"1": "one", "2": "two", "3": "three", "4": "four", "5": "five"},
    **{"6": "six", "7": "seven", "8": "eight", "9": "nine"},
    **{"0": "zero|oh", "-": "dash|hyphen", "_": "underscore", ".": "dot", " ": r"\+"},
    **{"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;", "\n": r"\\n"},
}
_secrets: set[str] = set()
"""The registered secrets.

Iterate over a copy, because a thread that loads the user's code may add to the set.
"""

Model = TypeVar("Model", bound=BaseModel)


def register_secrets(
    variables: Iterable[str] = (), environment: Mapping[str, str] = os.environ
) -> None:
    """Register secrets from the environment, so that `redact` hides them.

    The secrets are the values of `variables`, the values of variables with names such as API_KEY,
    and the passwords in URLs.
    """
    declared = (environment.get(name, "").strip() for name in variables)
    _secrets.update(value for value in declared if len(value) >= _MIN_SECRET_LENGTH)
    candidates = [value.strip() for name, value in environment.items() if _SECRET_NAME.search(name)]
    candidates += [
        match[1] for value in environment.values() if (match := _URL_PASSWORD.match(value))
    ]
    _secrets.update(filter(_KEY_LIKE.fullmatch, candidates))
    # The patterns are compiled here because compiling them during a call would delay the audio.
    for separators in (_SEPARATORS_IN_LINE, _SEPARATORS_ACROSS_LINES):
        _compile_secrets_pattern(frozenset(_secrets), separators)


def looks_like_key(text: str) -> bool:
    """Return whether a setting's value has the length and shape of an API key."""
    text = text.removeprefix("Bearer ")
    return " " not in text and bool(_KEY_LIKE.fullmatch(text))


def remove_api_keys(text: str, keep_if_in: str = "") -> str:
    """Replace anything in `text` that looks like a provider's API key with a placeholder.

    A key that also appears in `keep_if_in` is left as it is.
    """
    return _KNOWN_KEY.sub(lambda key: key[0] if key[0] in keep_if_in else "[key left out]", text)


def partial_secret_length(text: str) -> int:
    """Return how many characters at the end of streamed text could be the start of a secret."""
    if not _secrets:
        return 0
    for match in _compile_secrets_pattern(frozenset(_secrets), _SEPARATORS_IN_LINE).finditer(
        text, partial=True
    ):
        if match.partial:
            return len(match[0])
    return 0


def redact(value: Any) -> Any:
    """Return a copy of `value` with all registered secrets hidden.

    Unpaired surrogate characters are replaced too, so that the result can be encoded.
    """
    return _sanitise(value, hide=True)


def redact_model(model: Model, *, hide_secrets: bool = True) -> Model:
    """Return a pydantic model with secrets hidden and unpaired surrogate characters replaced.

    If `hide_secrets` is false, only the surrogate characters are replaced.
    """
    fields = model.model_dump()
    clean = _sanitise(fields, hide=hide_secrets)
    return model if clean == fields else model.model_validate(clean)


def redact_and_truncate(text: str, length: int) -> str:
    """Hide the secrets in a text, and then shorten it to at most `length` characters.

    The order matters, because truncating first could leave part of a secret visible.
    """
    text = redact(text)
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _sanitise(value: Any, *, hide: bool) -> Any:
    """Return a copy of nested data in which characters that UTF-8 cannot encode are replaced.

    If `hide` is true, secrets are hidden too.
    """
    if isinstance(value, str):
        return (
            (_hide_secrets(value) if hide and _secrets else value).encode(errors="replace").decode()
        )
    if hide and type(value) is int and value.bit_length() < 256 and str(value) in _secrets:
        return REDACTED
    if isinstance(value, dict):
        return {
            _sanitise(key, hide=hide): _sanitise(item, hide=hide) for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return type(value)(_sanitise(item, hide=hide) for item in value)
    return value


def _hide_secrets(text: str) -> str:
    if len(text) < _MIN_SECRET_LENGTH:
        return text
    secrets = frozenset(_secrets)
    text = _compile_secrets_pattern(secrets, _SEPARATORS_ACROSS_LINES).sub(REDACTED, text)
    for secret in secrets:
        # Fragments of a URL or path are not hidden, since harmless ones begin and end the same way.
        if len(secret) <= _MIN_FRAGMENT_LENGTH or _PATH_OR_URL.match(secret):
            continue
        if secret[:_MIN_FRAGMENT_LENGTH] in text:
            text = _hide_prefixes(text, secret, REDACTED)
        if secret[-_MIN_FRAGMENT_LENGTH:] in text:
            text = _hide_prefixes(text[::-1], secret[::-1], REDACTED[::-1])[::-1]
    return text


def _hide_prefixes(text: str, secret: str, replacement: str) -> str:
    """Replace each part of `text` that matches the beginning of a secret."""
    result, *remainders = text.split(secret[:_MIN_FRAGMENT_LENGTH])
    for remainder in remainders:
        pairs = zip(secret[_MIN_FRAGMENT_LENGTH:], remainder, strict=False)
        matched_length = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        result += replacement + remainder[matched_length:]
    return result


@lru_cache(maxsize=4)
def _compile_secrets_pattern(secrets: frozenset[str], separators: str) -> regex.Pattern[str]:
    """Compile one pattern that matches every form of every secret, trying longer secrets first."""
    forms = [
        form
        for secret in sorted(secrets, key=len, reverse=True)
        for form in _build_secret_patterns(secret, separators)
    ]
    return regex.compile("|".join(forms) or "(?!)")


def _build_secret_patterns(secret: str, separators: str) -> Iterator[str]:
    """Yield patterns that match a secret as text, in hexadecimal and in Base64."""
    data = secret.encode(errors="replace")
    if len(secret) > _MAX_SPELLED_LENGTH:
        yield regex.escape(secret)
    else:
        yield "(?i:" + separators.join(map(_build_character_pattern, secret)) + ")"
    yield f"(?i:{data.hex()})"
    # The Base64 form depends on the secret's offset within a longer text, such as "user:key".
    for offset, first in enumerate((0, 2, 3)):
        encoded = base64.b64encode(bytes(offset) + data).decode()
        whole = encoded[first : (offset + len(data)) * 4 // 3]
        yield whole.replace("+", "(?:[+-]|%2B)").replace("/", "(?:[/_]|%2F)")


def _build_character_pattern(character: str) -> str:
    """Return a pattern that matches one character in its literal, escaped or spoken form."""
    forms = [regex.escape(character), *filter(None, [_CHARACTER_ALIASES.get(character)])]
    if not (character.isascii() and character.isalnum()):
        data = character.encode(errors="replace")
        code = ord(character)
        forms += [
            "".join(f"%(?:25)?{byte:02x}" for byte in data),
            rf"\\{{1,4}}(?:u{code:04x}|{regex.escape(character)})",
            f"&#(?:x0*{code:x}|0*{code});",
        ]
    return f"(?:{'|'.join(forms)})"
