"""Imports the test cases of Fine Voicing, another tool for testing voice agents.

The user can import a single test case, or the `config.json` that names a folder of test cases.
"""

from collections.abc import Callable, Iterator
from typing import Any

from voicelab_gui.core.errors import FileError
from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.importers.common.files import list_data_files, looks_importable, resolve_inside
from voicelab_gui.importers.common.models import get_normalised_keys
from voicelab_gui.importers.fine_voicing.models import FineVoicingCase
from voicelab_gui.importers.fine_voicing.results import convert_result, is_result_file
from voicelab_gui.importers.fine_voicing.settings import (
    DEFAULT_MODEL,
    PASS_THRESHOLD,
    FineVoicingSetup,
    find_settings_file,
    is_settings_file,
)

REALTIME_MODEL = "gpt-realtime-2.1"


def is_test_case(data: Any) -> bool:
    """Return whether a parsed file is a test case of Fine Voicing, another testing tool."""
    keys = get_normalised_keys(data)
    return "voice_model" in keys or len(keys & {"instructions", "test_mode", "turns"}) >= 2


class FineVoicingImporter:
    """Imports the files of Fine Voicing, another tool for testing voice agents.

    A test case becomes a suite, and a result becomes a stored call.

    Importing `config.json` imports every test case and result in the folders that it names.
    """

    def recognises(self, data: Any) -> bool:
        return is_test_case(data) or is_settings_file(data) or is_result_file(data)

    def convert(self, source: ImportSource) -> None:
        if is_settings_file(source.data):
            _convert_project(source)
        elif not is_test_case(source.data):
            convert_result(source)
        elif settings := find_settings_file(source):
            _convert_case(source, FineVoicingSetup(settings))
        else:
            _convert_case(source, FineVoicingSetup())
            source.warn(
                (),
                "There is no config.json in this file's folder or its parent, so the caller and "
                f"the judge use {DEFAULT_MODEL} with Voice Lab's default prompts.",
                'Add config.json and import again, or change "models" in the imported suite.',
            )


def _convert_project(source: ImportSource) -> None:
    """Import every test case and result in the folders that a `config.json` names."""
    setup = FineVoicingSetup(source)
    folders = setup.settings.test_suite
    for folder_name in filter(None, (folders.dir, "test-suites", "test-cases")):
        if cases := list(_iter_sources(source, folder_name, is_test_case)):
            break
    for case in cases:
        if source.draft.claim(case.path):
            _convert_case(case, setup)
    for result in _iter_sources(source, folders.results_dir, is_result_file):
        if source.draft.claim(result.path):
            convert_result(result)
    if not cases:
        for metric in setup.build_metrics("those given to the agent."):
            source.add_document(("conversation_evaluator",), "metric", **metric)
        source.warn(
            ("test_suite", "dir"),
            f'There are no test cases in the folder "{folders.dir or "test-suites"}", '
            "so only the judge's prompts were imported, as metrics.",
            "Put the test cases in that folder, and import again.",
        )


def _iter_sources(
    settings: ImportSource, folder_name: str, is_wanted: Callable[[Any], bool]
) -> Iterator[ImportSource]:
    """Yield each JSON or YAML file in a folder whose parsed content `is_wanted` accepts.

    `folder_name` is relative to the folder of Fine Voicing's `config.json`.
    """
    folder = resolve_inside(settings.path.parent, folder_name)
    for path in list_data_files(folder) if folder else ():
        try:
            file = settings.draft.read(path)
        except FileError as error:
            if looks_importable(path):
                settings.draft.problems += error.problems
        else:
            if is_wanted(file.data):
                yield ImportSource(file, settings.draft)


def _convert_case(source: ImportSource, setup: FineVoicingSetup) -> None:
    if not (case := source.parse_as(FineVoicingCase)):
        return
    name = source.path.stem
    agent_fields = _build_agent_fields(source, case)
    agent = source.add_document(
        (), "agent", f"{name} agent", **agent_fields, prompt=case.instructions
    )
    caller = setup.build_caller(case.instructions)
    if language := case.language.strip():
        caller["persona"] = source.add_document(
            (), "persona", f"Caller ({language})", language=language
        )
    scenario = source.add_document(
        (),
        "scenario",
        name,
        first_speaker="caller",
        caller=caller,
        metrics=setup.build_metrics(case.instructions),
        # Fine Voicing's "turns" counts exchanges of two turns, and leaves out the first exchange.
        max_turns=2 * (case.turns + 1),
    )
    is_voice_call = case.test_mode == "tts" or agent_fields["type"] == "ultravox"
    mode = "voice" if is_voice_call else "text"
    source.add_document(
        (), "suite", name, mode=mode, agents=[agent], scenarios=[scenario], models=setup.models
    )
    if not case.test_mode and not is_voice_call:
        source.warn(("test_mode",), '"test_mode" is missing, so this test runs as a text call.')
    source.warn(
        (),
        "Fine Voicing has no pass mark. The imported test rates each reply from 1 to 5, "
        f"and passes if the mean is at least {PASS_THRESHOLD}.",
        "You can change the threshold in the imported scenario.",
    )


def _build_agent_fields(source: ImportSource, case: FineVoicingCase) -> dict[str, Any]:
    provider = case.voice_model.provider
    model = case.voice_model.model.strip()
    voice = case.voice_model.voice.strip()
    is_default_model = model.lower() in ("", "realtime", provider)
    if provider == "ultravox":
        return {"type": "ultravox", "model": "" if is_default_model else model, "voice": voice}
    if provider != "openai":
        message = (
            f'Fine Voicing uses OpenAI Realtime when the provider is "{provider}", '
            "so the imported agent does too."
        )
        source.warn(("voice_model", "provider"), message)
    is_realtime = "realtime" in model.lower() or model.lower().startswith("gpt-live")
    if not is_default_model and not is_realtime:
        message = f'"{model}" is not an OpenAI Realtime model, so {REALTIME_MODEL} is used instead.'
        source.warn(("voice_model", "model"), message)
    model = model.lower() if is_realtime and not is_default_model else REALTIME_MODEL
    return {"type": "openai-realtime", "model": model, "voice": voice.lower()}
