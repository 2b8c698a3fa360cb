"""Reads the files and settings of an EVA run, tolerating files that are missing or damaged."""

import json
import re
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import read_text_and_encoding
from voicelab_gui.core.errors import FileError
from voicelab_gui.util.secrets import remove_api_keys

_SECRET_NAME = re.compile(r"(key|token|secret|password|authorization|credentials?)$", re.I)
_PIPELINES = {"s2s": "speech to speech", "audio_llm": "audio model", "llm": "cascade"}
_LEGACY_KEYS = {"s2s": "realtime_model", "llm": "llm_model", "stt": "stt_model", "tts": "tts_model"}


class EvaFolderReader:
    """Reads the files in one folder of results from EVA, a benchmark for voice agents.

    A damaged file, or a missing file that is `required`, adds a message to `problems` and reads
    as empty. No method raises an error for such a file.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problems: list[str] = []
        self._json_cache: dict[str, dict[str, Any]] = {}

    def read_text(self, *names: str, required: bool = False) -> tuple[str, str | None]:
        """Return the name and text of the first file in `names` that exists.

        The text is None if no such file exists, or if the file cannot be read.
        """
        for name in (name for name in names if (self.folder / name).is_file()):
            try:
                return name, read_text_and_encoding(self.folder / name)[0]
            except FileError as error:
                self.add_problem(f"{name}: {error.problems[0].message}")
                return name, None
        if required:
            self.add_problem(f"{names[0]} is missing.")
        return names[0], None

    def read_json(self, name: str, *, required: bool = False) -> dict[str, Any]:
        """Return the object in a JSON file, or an empty dict if the file cannot be used."""
        if name not in self._json_cache:
            text = self.read_text(name, required=required)[1]
            problem = f"{name} is cut off or damaged."
            self._json_cache[name] = {} if text is None else self._parse_object(text, problem)
        return self._json_cache[name]

    def read_json_lines(self, *names: str, required: bool = False) -> list[dict[str, Any]]:
        """Return the objects in the first JSON Lines file that exists, skipping damaged lines."""
        name, text = self.read_text(*names, required=required)
        problem = f"{name} is cut off or damaged. Only its complete lines were read."
        lines = (line for line in (text or "").split("\n") if line.strip())
        return [entry for line in lines if (entry := self._parse_object(line, problem))]

    def add_problem(self, problem: str) -> None:
        """Add a message to `problems`, unless it is already there."""
        if problem not in self.problems:
            self.problems.append(problem)

    def _parse_object(self, text: str, problem: str) -> dict[str, Any]:
        try:
            if isinstance(value := json.loads(text, parse_constant=lambda name: None), dict):
                return value
        except (ValueError, RecursionError):
            pass
        self.add_problem(problem)
        return {}


def get_nested_dict(data: Any, *keys: str) -> dict[str, Any]:
    """Follow `keys` into nested dicts, and return the dict there or else an empty dict."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def redact_secrets(value: Any) -> Any:
    """Return a copy of an EVA run's settings with API keys, tokens and passwords hidden."""
    if isinstance(value, dict):
        return {
            key: "[hidden]"
            if _SECRET_NAME.search(key) and isinstance(item, str)
            else redact_secrets(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return list(map(redact_secrets, value))
    return remove_api_keys(value) if isinstance(value, str) else value


def describe_tested_agent(config: dict[str, Any]) -> dict[str, Any]:
    """Return the name, AI model and providers of the agent that an EVA run tested.

    The result has the same form as an agent in the suite that a Voice Lab run stores.

    `config` is the run's config.json.
    """
    stages = get_nested_dict(config, "pipeline") or get_nested_dict(config, "model")
    services = {}
    models = {}
    for stage in ("stt", *_PIPELINES, "tts"):
        if service := stages.get(stage) or stages.get(_LEGACY_KEYS.get(stage, "")):
            params = get_nested_dict(stages, f"{stage}_params")
            services[stage] = str(service)
            models[stage] = str(params.get("alias") or params.get("model") or service)
    main_stage = next((stage for stage in _PIPELINES if stage in models), "")
    providers = {service for stage, service in services.items() if stage != "llm"}
    providers |= _find_llm_providers(config.get("model_list"), services.get("llm"))
    return {
        "name": " + ".join(models.values()) or "assistant",
        "type": "eva",
        "model": models.get(main_stage, ""),
        "providers": sorted(providers),
        "pipeline": _PIPELINES.get(main_stage, "unknown"),
        "config": config,
    }


def _find_llm_providers(model_list: Any, model_name: str | None) -> set[str]:
    """Return the providers that serve `model_name` according to a LiteLLM model list."""
    providers = set()
    for entry in model_list if isinstance(model_list, list) else []:
        if get_nested_dict(entry).get("model_name") == model_name:
            model = str(get_nested_dict(entry, "litellm_params").get("model", ""))
            if "/" in model:
                providers.add(model.partition("/")[0])
    return providers
