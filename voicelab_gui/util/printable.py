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
_MAX_UNFINISHED_COMMAND_LENGTH = len("##teamcity")


def make_printable(text: object) -> str:
    """Return the text with secrets hidden, and with terminal escapes and CI commands disabled.

    A control character becomes U+FFFD. A command that a CI service would obey in a log is broken up
    by a space, so "::error::" becomes ": :error::".
    """
    cleaned = _CONTROL.sub("\ufffd", redact(str(text)))
    return _INLINE_COMMAND.sub("## ", _LINE_COMMAND.sub(r"\1 ", cleaned))


def format_printable_json(document: Any) -> str:
    """Return a document as JSON that is safe to print, without changing its value.

    Control characters and non-ASCII characters are escaped, so any console encoding can show it.
    """
    return _INLINE_COMMAND.sub(r"#\\u0023", json.dumps(document, indent=2, default=str))


def partial_ci_command_length(text: str) -> int:
    """Return how many characters at the end of streamed text could start a CI log command.

    An example is "::error::", which GitHub Actions obeys when it is printed.
    """
    match = _UNFINISHED_COMMAND.search(text, max(0, len(text) - _MAX_UNFINISHED_COMMAND_LENGTH))
    return len(match[0]) if match else 0
