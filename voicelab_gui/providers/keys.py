"""Keys come from the environment, a `.env` file or the keyring, in that order."""

import os
import re
from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from voicelab_gui.config.models.providers import ModelEndpoint
from voicelab_gui.core.errors import InputError
from voicelab_gui.providers.model_info import get_provider_name
from voicelab_gui.util.files import translate_write_errors, write_atomically
from voicelab_gui.util.secrets import register_secrets

KeySource = Literal["environment", ".env", "keyring"]

_KEYRING_SERVICE = "voicelab"
_AWS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
# The rest follow the pattern PROVIDER_API_KEY.
_UNUSUAL_VARIABLES: dict[str, tuple[str, ...]] = {
    "azure": ("AZURE_API_KEY", "AZURE_API_BASE", "AZURE_API_VERSION"),
    "bedrock": _AWS,
    "bedrock_converse": _AWS,
    "cohere_chat": ("COHERE_API_KEY",),
    "perplexity": ("PERPLEXITYAI_API_KEY",),
    "text-completion-openai": ("OPENAI_API_KEY",),
    "together_ai": ("TOGETHERAI_API_KEY",),
    "vertex_ai": ("VERTEXAI_PROJECT", "VERTEXAI_LOCATION", "VERTEXAI_CREDENTIALS"),
    **dict.fromkeys(("ollama", "ollama_chat", "lm_studio", "hosted_vllm", "llamafile"), ()),
}
_PROJECT_SUBFOLDERS = ("suites", "intents", "fixtures")
_from_files: dict[str, str] = {}


def get_key_variables(endpoint: ModelEndpoint) -> tuple[str, ...]:
    """The variables that a model needs, whether or not they are set here."""
    if endpoint.api_key_env and not endpoint.is_embedded:
        return (endpoint.api_key_env,)
    if (
        endpoint.is_embedded
        or endpoint.api_base
        or not (provider := get_provider_name(endpoint.model))
    ):
        return ()
    provider = "vertex_ai" if provider.startswith("vertex_ai") else provider
    usual = re.sub(r"\W", "_", provider.upper(), flags=re.ASCII) + "_API_KEY"
    return _UNUSUAL_VARIABLES.get(provider, (usual,))


def find_env_folders(file: Path | None, project: Path) -> tuple[Path, ...]:
    """Return the folders whose `.env` serves a suite or test set, the most important first.

    They are the file's folder, the folder above if it is one such as `suites`, and the project.
    """
    if file is None:
        return (project,)
    beside = file.resolve().parent
    above = beside.parent if beside.name in _PROJECT_SUBFOLDERS else beside
    return tuple(dict.fromkeys((beside, above, project)))


def load_env_files(folders: Iterable[Path]) -> None:
    """Variables that are already set win, and then the earlier folder does.

    What an earlier project's files set is taken back, or its keys would go to this one's agents.
    """
    values = dict(ChainMap(*map(_env_file, folders)))
    for name, value in list(_from_files.items()):
        if values.get(name) != value:
            del _from_files[name]
            if os.environ.get(name) == value:
                del os.environ[name]
    for name in values.keys() - os.environ.keys():
        os.environ[name] = _from_files[name] = values[name]


def register_env_secrets(folders: Iterable[Path]) -> None:
    """Hide the keys in the environment and in these folders' `.env` files, without setting them."""
    for values in (os.environ, *map(_env_file, folders)):
        register_secrets(environment=values)


def load_from_keyring(variables: Iterable[str]) -> None:
    for name in variables:
        if not os.environ.get(name) and (key := _from_keyring(name)):
            os.environ[name] = key


def find_key_source(variable: str, project: Path) -> KeySource | None:
    if os.environ.get(variable):
        return "environment"
    if _env_file(project).get(variable):
        return ".env"
    return "keyring" if _from_keyring(variable) else None


def save_to_keyring(variable: str, key: str) -> None:
    import keyring

    try:
        keyring.set_password(_KEYRING_SERVICE, variable, key)
    except Exception as error:  # Each system's back end has errors of its own.
        raise InputError(
            "This system's keyring is missing or locked, so the key was not kept. "
            "Unlock it, or keep the key in .env."
        ) from error


def save_to_env_file(variable: str, key: str, project: Path) -> None:
    """The file is for its owner's eyes only, and git is told to pass it over."""
    from dotenv import set_key

    path, ignore = project / ".env", project / ".gitignore"
    with translate_write_errors(path):
        ignored = ignore.read_bytes() if ignore.exists() else b""
        if b".env" not in ignored.split():
            gap = b"\n" if ignored and not ignored.endswith(b"\n") else b""
            write_atomically(ignore, ignored + gap + b".env\n")
        path.touch(0o600)
        path.chmod(0o600)
        set_key(path, variable, key)


def delete_key(variable: str, source: KeySource, project: Path) -> None:
    import keyring
    from dotenv import unset_key

    if source == "keyring":
        keyring.delete_password(_KEYRING_SERVICE, variable)
    elif source == ".env":
        with translate_write_errors(project / ".env"):
            unset_key(project / ".env", variable)


def _env_file(folder: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    path = folder / ".env"
    try:
        values = dotenv_values(path, encoding="utf-8-sig") if path.is_file() else {}
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read. Save it as UTF-8 text.") from error
    return {name: value for name, value in values.items() if value is not None}


def _from_keyring(variable: str) -> str | None:
    import keyring

    with suppress(Exception):  # A server has no keyring, and needs none.
        return keyring.get_password(_KEYRING_SERVICE, variable)
    return None


def resolve_api_key(endpoint: ModelEndpoint) -> str | None:
    """None leaves it to litellm, which knows each provider's usual variable."""
    if endpoint.api_key_env:
        return require_key(endpoint.model, endpoint.api_key_env)
    # Otherwise litellm would hand the user's OpenAI key to whatever server the file names.
    return "none" if endpoint.api_base else None


def require_key(user: str, variable: str) -> str:
    if key := os.environ.get(variable, "").strip():
        return key
    raise make_missing_key_error(user, variable)


def make_missing_key_error(user: str, variable: str) -> InputError:
    return InputError(
        f"{user} needs a key, and {variable} is not set. Set it in the environment, in a .env "
        "file beside the suite or under Settings, or run on the embedded models (--embedded)."
    )
