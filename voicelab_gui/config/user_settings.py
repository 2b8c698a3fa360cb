"""One person's preferences, kept outside every project. No result depends on them."""

import os
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from pydantic import BaseModel, ValidationError

from voicelab_gui.config.loading.validation_errors import explain_validation_error
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.config.parsing.json_file import JsonFile
from voicelab_gui.core.errors import FileError
from voicelab_gui.util.files import write_atomically


def get_user_config_dir() -> Path:
    chosen = os.environ.get("VOICELAB_HOME")
    return Path(chosen) if chosen else user_config_path("voicelab", appauthor=False)


class UserSettings(BaseModel, frozen=True, extra="allow", defer_build=True):
    version: int = 1
    models: dict[str, Any] = {}
    """As a suite writes them. New suites start with these."""
    agent_model: dict[str, Any] = {}
    """New prompted agents start with this."""
    output_device: str | None = None
    input_device: str | None = None
    way_to_talk: str = "push"
    cluster: str = ""
    """A Dask scheduler's address, or "local". It is contacted only when a run is sent there."""

    @classmethod
    def load(cls) -> "UserSettings":
        """Raises FileError."""
        path = get_user_config_dir() / "settings.json"
        if not path.exists():
            return cls()
        file = JsonFile(path)
        try:
            settings = cls.model_validate(file.data)
            Models.model_validate(settings.models)
            LanguageModel.model_validate(settings.agent_model)
        except ValidationError as error:
            raise FileError(
                [file.make_problem(*fault) for fault in explain_validation_error(error)]
            ) from None
        return settings

    def save(self) -> None:
        write_atomically(
            get_user_config_dir() / "settings.json", self.model_dump_json(indent=2) + "\n"
        )
