"""The user's preferences, which are stored outside any project and never affect a result."""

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
    """Return the folder for the user's settings: `VOICELAB_HOME`, or the platform's default."""
    override = os.environ.get("VOICELAB_HOME")
    return Path(override) if override else user_config_path("voicelab", appauthor=False)


class UserSettings(BaseModel, frozen=True, extra="allow", defer_build=True):
    """The user's preferences, as stored in settings.json."""

    version: int = 1
    models: dict[str, Any] = {}
    """The models that new suites start with, in the format of a suite's `models` field."""
    agent_model: dict[str, Any] = {}
    """The language model that new agents of the type "Prompt on a model" start with."""
    output_device: str | None = None
    input_device: str | None = None
    way_to_talk: str = "push"
    """How a person talks after taking over a call, such as "push" for push-to-talk."""
    cluster: str = ""
    """A Dask scheduler's address, or "local". It is contacted only when a run is sent there."""

    @classmethod
    def load(cls) -> "UserSettings":
        """Read the user's settings, or return the defaults if there is no settings file.

        Raises FileError if the file is invalid.
        """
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
                [file.make_problem(*problem) for problem in explain_validation_error(error)]
            ) from None
        return settings

    def save(self) -> None:
        write_atomically(
            get_user_config_dir() / "settings.json", self.model_dump_json(indent=2) + "\n"
        )
