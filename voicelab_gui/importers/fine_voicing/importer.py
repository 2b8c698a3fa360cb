"""Reads Fine Voicing's test cases, and the `config.json` that gathers them."""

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
    keys = get_normalised_keys(data)
    return "voice_model" in keys or len(keys & {"instructions", "test_mode", "turns"}) >= 2


class FineVoicingImporter:
    def recognises(self, data: Any) -> bool:
        return is_test_case(data) or is_settings_file(data) or is_result_file(data)

    def convert(self, source: ImportSource) -> None:
        if is_settings_file(source.data):
            _convert_all(source)
        elif not is_test_case(source.data):
            convert_result(source)
        elif settings := find_settings_file(source):
            _convert_case(source, FineVoicingSetup(settings))
        else:
            _convert_case(source, FineVoicingSetup())
            source.warn(
                (),
                "There is no config.json beside this file or above it, so the caller and the "
                f"judge are {DEFAULT_MODEL}, with Voice Lab's own prompts.",
                "Put it there, or change models in the suite.",
            )


def _convert_all(source: ImportSource) -> None:
    setup, draft = FineVoicingSetup(source), source.draft
    folders = setup.settings.test_suite
    for name in filter(None, (folders.dir, "test-suites", "test-cases")):
        if cases := list(_files(source, name, is_test_case)):
            break
    for case in (case for case in cases if draft.claim(case.path)):
        _convert_case(case, setup)
    for result in _files(source, folders.results_dir, is_result_file):
        if draft.claim(result.path):
            convert_result(result)
    if not cases:
        for metric in setup.build_metrics("those given to the agent."):
            source.add_document(("conversation_evaluator",), "metric", **metric)
        source.warn(
            ("test_suite", "dir"),
            f'There are no test cases in "{folders.dir or "test-suites"}" under this folder, '
            "so only the judge's prompts are imported, as metrics.",
            "Put them there, and import again.",
        )


def _files(
    source: ImportSource, name: str, is_wanted: Callable[[Any], bool]
) -> Iterator[ImportSource]:
    folder = resolve_inside(source.path.parent, name)
    for path in list_data_files(folder) if folder else ():
        try:
            file = source.draft.read(path)
        except FileError as error:
            source.draft.problems += error.problems if looks_importable(path) else []
        else:
            if is_wanted(file.data):
                yield ImportSource(file, source.draft)


def _convert_case(source: ImportSource, setup: FineVoicingSetup) -> None:
    if not (case := source.parse_as(FineVoicingCase)):
        return
    name, fields = source.path.stem, _agent(source, case)
    agent = source.add_document((), "agent", f"{name} agent", **fields, prompt=case.instructions)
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
        # Its turns are exchanges, and do not count the first.
        max_turns=2 * (case.turns + 1),
    )
    is_spoken = case.test_mode == "tts" or fields["type"] == "ultravox"
    mode = "voice" if is_spoken else "text"
    source.add_document(
        (), "suite", name, mode=mode, agents=[agent], scenarios=[scenario], models=setup.models
    )
    if not case.test_mode and not is_spoken:
        source.warn(("test_mode",), '"test_mode" is missing, so this runs as text.')
    source.warn(
        (),
        (
            "Fine Voicing has no pass mark. "
            f"Here each reply is scored, and a mean of {PASS_THRESHOLD} passes."
        ),
        "Change the threshold in the scenario.",
    )


def _agent(source: ImportSource, case: FineVoicingCase) -> dict[str, Any]:
    provider, model = case.voice_model.provider, case.voice_model.model.strip()
    voice, is_usual = case.voice_model.voice.strip(), model.lower() in ("", "realtime", provider)
    if provider == "ultravox":
        return {"type": "ultravox", "model": "" if is_usual else model, "voice": voice}
    if provider != "openai":
        message = f'Fine Voicing uses OpenAI Realtime for "{provider}", and so does this agent.'
        source.warn(("voice_model", "provider"), message)
    is_realtime = "realtime" in model.lower() or model.lower().startswith("gpt-live")
    if not is_usual and not is_realtime:
        message = f'"{model}" is not a Realtime model, so {REALTIME_MODEL} is used.'
        source.warn(("voice_model", "model"), message)
    model = model.lower() if is_realtime and not is_usual else REALTIME_MODEL
    return {"type": "openai-realtime", "model": model, "voice": voice.lower()}
