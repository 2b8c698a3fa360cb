"""Recognises intent test sets and classifier files from their first bytes, without parsing.

Commands import this module at start-up, so this module must not import slow libraries.
"""

import re
from pathlib import Path

TABLE_SUFFIXES = (".csv", ".tsv")
COLUMN_ALIASES = {
    "text": ("text", "utterance", "phrase", "sentence", "query", "example"),
    "expected_intent": (
        "expected_intent",
        "expected_label",
        "intent",
        "expected",
        "label",
        "category",
    ),
    "id": ("id", "utterance_id"),
    "tags": ("tags", "tag", "condition"),
    "source_id": ("source_id",),
    "audio": ("audio",),
}
_SNIFF_BYTES = 20_000
_INTENT_SET_PATTERN = re.compile(
    r"""(?im)(?:^|[{,])\s*["']?utterances["']?\s*:|"(?:test|train)"\s*:\s*\[\s*\["""
)
_REPORT_PATTERN = re.compile(r'"counts"\s*:\s*\{\s*"pass"|"predicted"\s*:')
_KIND_PATTERN = re.compile(
    r"""\bkind["']?\s*:\s*["']?(suite|scenario|persona|tool|metric|agent|classifier)\b"""
)


def _read_start(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file.read(_SNIFF_BYTES).decode("utf-8-sig", "ignore").replace("\0", "")
    except OSError:
        return ""


def looks_like_intent_set(path: Path) -> bool:
    """Guess whether a JSON, YAML, CSV or TSV file is an intent test set."""
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonc", ".yaml", ".yml") and path.is_file():
        start = _read_start(path)
        is_other_file = _KIND_PATTERN.search(start) or _REPORT_PATTERN.search(start)
        return bool(_INTENT_SET_PATTERN.search(start)) and not is_other_file
    if suffix not in TABLE_SUFFIXES or not path.is_file():
        return False
    lines = _read_start(path).casefold().splitlines()[:20]
    rows = (
        {re.sub(r"[ -]", "_", cell.strip(' "')) for cell in re.split(r"[,;\t|]", line)}
        for line in lines
    )
    return any(
        row & set(COLUMN_ALIASES["text"]) and row & set(COLUMN_ALIASES["expected_intent"])
        for row in rows
    )


def looks_like_classifier(path: Path) -> bool:
    """Guess whether a JSON or YAML file holds a classifier's settings."""
    if path.suffix.lower() not in (".json", ".yaml", ".yml") or not path.is_file():
        return False
    kind = _KIND_PATTERN.search(_read_start(path))
    return kind is not None and kind[1] == "classifier"
