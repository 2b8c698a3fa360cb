"""Keys come from the environment or a `.env` file, never from a project's JSON."""

import os
from collections.abc import Iterable
from pathlib import Path

from voicelab_gui.config.models import Endpoint
from voicelab_gui.core.errors import InputError


def load_env_files(folders: Iterable[Path]) -> None:
    """Variables that are already set win, and then the earlier folder does."""
    from dotenv import load_dotenv

    for path in (folder / ".env" for folder in folders):
        try:
            if path.is_file():
                load_dotenv(path, encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"{path} cannot be read. Save it as UTF-8 text.") from error


def key_for(endpoint: Endpoint) -> str | None:
    """None leaves it to litellm, which knows each provider's usual variable."""
    if endpoint.api_key_env:
        key = os.environ.get(endpoint.api_key_env, "").strip()
        if not key:
            raise missing_key(endpoint, endpoint.api_key_env)
        return key
    # Otherwise litellm would hand the user's OpenAI key to whatever server the file names.
    return "none" if endpoint.api_base else None


def missing_key(endpoint: Endpoint, variable: str) -> InputError:
    return InputError(
        f"{endpoint.model} needs a key, and {variable} is not set. Set it in the environment or "
        "in a .env file beside the suite, or run on the embedded models instead (--embedded)."
    )
