"""Sets up the sample project for the demo."""

from pathlib import Path

from voicelab_gui.config.schemas.project_copies import (
    add_schema_reference,
    write_referenced_schemas,
)
from voicelab_gui.runner.request import RunOptions, RunRequest, SuiteFile
from voicelab_gui.util.files import SAMPLES_DIR, write_atomically


def prepare_demo(folder: Path) -> RunRequest:
    """Copy the sample project into a folder, and return a request for its first call.

    Files that already exist are left as they are, so the user's edits are kept.
    """
    folder = folder.resolve()
    texts = {}
    patterns = ("*/*.json", "*/*.yaml", "*/*.py")
    for sample in (path for pattern in patterns for path in SAMPLES_DIR.glob(pattern)):
        copy = folder / sample.relative_to(SAMPLES_DIR)
        kind = sample.parent.name.removesuffix("s")
        if not copy.exists() and kind != "connector":
            text = sample.read_text("utf-8")
            is_json = sample.suffix == ".json"
            texts[copy] = add_schema_reference(text, kind, in_subfolder=True) if is_json else text
            write_atomically(copy, texts[copy])
    write_referenced_schemas(texts)
    suite = folder / "suites" / "pharmacy.json"
    return RunRequest(SuiteFile(suite), folder, RunOptions(first_call_only=True))
