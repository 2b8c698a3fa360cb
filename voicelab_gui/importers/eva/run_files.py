"""The files of one of EVA's folders. Any may be missing or cut off, which is noted and no more."""

import json
import re
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import read_text_and_encoding
from voicelab_gui.core.errors import FileError
from voicelab_gui.util.secrets import remove_api_keys

_SECRET_NAME = re.compile(r"(key|token|secret|password|authorization|credentials?)$", re.I)


_PIPELINES = {"s2s": "speech to speech", "audio_llm": "audio model", "llm": "cascade"}
_OLDER_NAMES = {"s2s": "realtime_model", "llm": "llm_model", "stt": "stt_model", "tts": "tts_model"}


class EvaFolderReader:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problems: list[str] = []
        self._read: dict[str, Any] = {}

    def read_text(self, *names: str, required: bool = False) -> tuple[str, str | None]:
        """Of the first of these that exists, with its name."""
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
        if name not in self._read:
            text = self.read_text(name, required=required)[1]
            self._read[name] = (
                self._parsed(text, f"{name} is cut off or damaged.") if text is not None else {}
            )
        return self._read[name]  # type: ignore[no-any-return]

    def read_json_lines(self, *names: str, required: bool = False) -> list[dict[str, Any]]:
        name, text = self.read_text(*names, required=required)
        problem = f"{name} is cut off or damaged; its whole lines were read."
        parsed = (self._parsed(line, problem) for line in (text or "").split("\n") if line.strip())
        return list(filter(None, parsed))

    def add_problem(self, problem: str) -> None:
        self.problems += [problem] * (problem not in self.problems)

    def _parsed(self, text: str, problem: str) -> dict[str, Any]:
        try:
            if isinstance(value := json.loads(text, parse_constant=lambda name: None), dict):
                return value
        except (ValueError, RecursionError):
            pass
        self.add_problem(problem)
        return {}


def get_nested_dict(data: Any, *keys: str) -> dict[str, Any]:
    """The object under these keys, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def redact_secrets(value: Any) -> Any:
    """A run's settings can hold the keys that it was made with."""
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
    """As an agent of a stored suite."""
    stages = get_nested_dict(config, "pipeline") or get_nested_dict(config, "model")
    services, models = {}, {}
    for stage in ("stt", *_PIPELINES, "tts"):
        if service := stages.get(stage) or stages.get(_OLDER_NAMES.get(stage, "")):
            own = get_nested_dict(stages, f"{stage}_params")
            services[stage], models[stage] = (
                str(service),
                str(own.get("alias") or own.get("model") or service),
            )
    main = next((stage for stage in _PIPELINES if stage in models), "")
    providers = [name for stage, name in services.items() if stage != "llm"]
    listed = config.get("model_list")
    for entry in (
        each
        for each in (listed if isinstance(listed, list) else [])
        if get_nested_dict(each).get("model_name") == services.get("llm")
    ):
        providers += str(get_nested_dict(entry, "litellm_params").get("model", "")).split("/")[:-1][
            :1
        ]
    return {
        "name": " + ".join(models.values()) or "assistant",
        "type": "eva",
        "model": models.get(main, ""),
        "providers": sorted(set(providers)),
        "pipeline": _PIPELINES.get(main, "unknown"),
        "config": config,
    }
