"""The sample project, and the first call to make in it."""

from pathlib import Path

from voicelab_gui.config.schemas.project_copies import (
    add_schema_reference,
    write_referenced_schemas,
)
from voicelab_gui.runner.request import RunOptions, RunRequest, SuiteFile
from voicelab_gui.util.files import SAMPLES_DIR, write_atomically


def prepare_demo(folder: Path) -> RunRequest:
    """Copy the samples, keeping any file that is already there, edits and all."""
    folder = folder.resolve()
    texts = {}
    for sample in (
        each for end in ("json", "yaml", "py") for each in SAMPLES_DIR.glob(f"*/*.{end}")
    ):
        copy, kind = folder / sample.relative_to(SAMPLES_DIR), sample.parent.name.removesuffix("s")
        if not copy.exists() and kind != "connector":
            text = sample.read_text("utf-8")
            is_json = sample.suffix == ".json"
            texts[copy] = add_schema_reference(text, kind, in_subfolder=True) if is_json else text
            write_atomically(copy, texts[copy])
    write_referenced_schemas(texts)
    suite = folder / "suites" / "pharmacy.json"
    return RunRequest(SuiteFile(suite), folder, RunOptions(first_call_only=True))
