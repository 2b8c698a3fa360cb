"""Makes text from users, agents and models safe to print in a terminal or a CI log."""

import json
import re
from typing import Any

from voicelab_gui.util.secrets import redact

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
# GitHub Actions obeys a line that begins with "::", after any white space.
_LINE_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)", re.MULTILINE)
# GitHub Actions, Azure Pipelines and TeamCity obey "##[", "##vso[" and "##teamcity[" anywhere.
_INLINE_COMMAND = re.compile(r"##(?=[A-Za-z]{0,8}\[)")
_UNFINISHED_COMMAND = re.compile(r"(?:(?<!\S):|##[A-Za-z]{0,8}|#)\Z")
_LONGEST_UNFINISHED_COMMAND = len("##teamcity")


def make_printable(text: object) -> str:
    """Return the text with its keys hidden, and with no terminal escape or CI command in it.

    A control character becomes U+FFFD. A command is broken by a space, as in ": :error::".
    """
    inert = _CONTROL.sub("\ufffd", redact(str(text)))
    return _INLINE_COMMAND.sub("## ", _LINE_COMMAND.sub(r"\1 ", inert))


def format_printable_json(document: Any) -> str:
    """Return JSON that is safe to print and has the same value.

    Its ASCII escapes cover control characters, and survive any console encoding.
    """
    return _INLINE_COMMAND.sub(r"#\\u0023", json.dumps(document, indent=2, default=str))


def partial_ci_command_length(text: str) -> int:
    """How many characters at the end of a stream might turn out to begin a CI command."""
    found = _UNFINISHED_COMMAND.search(text, max(0, len(text) - _LONGEST_UNFINISHED_COMMAND))
    return len(found[0]) if found else 0
