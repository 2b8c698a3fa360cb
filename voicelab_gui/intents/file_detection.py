"""Tells an intent test set from other files, at a glance and with no slow import."""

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
_OPENING = 20_000
_SET = re.compile(r"""(?im)(?:^|[{,])\s*["']?utterances["']?\s*:|"(?:test|train)"\s*:\s*\[\s*\[""")
_RESULT = re.compile(r'"counts"\s*:\s*\{\s*"pass"|"predicted"\s*:')
_KIND = re.compile(
    r"""\bkind["']?\s*:\s*["']?(suite|scenario|persona|tool|metric|agent|classifier)\b"""
)


def _opening(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file.read(_OPENING).decode("utf-8-sig", "ignore").replace("\0", "")
    except OSError:
        return ""


def looks_like_intent_set(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonc", ".yaml", ".yml") and path.is_file():
        opening = _opening(path)
        return bool(_SET.search(opening)) and not (_KIND.search(opening) or _RESULT.search(opening))
    if suffix not in TABLE_SUFFIXES or not path.is_file():
        return False
    lines = _opening(path).casefold().splitlines()[:20]
    rows = (
        {re.sub(r"[ -]", "_", cell.strip(' "')) for cell in re.split(r"[,;\t|]", line)}
        for line in lines
    )
    return any(
        row & set(COLUMN_ALIASES["text"]) and row & set(COLUMN_ALIASES["expected_intent"])
        for row in rows
    )


def looks_like_classifier(path: Path) -> bool:
    if path.suffix.lower() not in (".json", ".yaml", ".yml") or not path.is_file():
        return False
    return (kind := _KIND.search(_opening(path))) is not None and kind[1] == "classifier"
