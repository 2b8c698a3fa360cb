"""Finds and stores API keys. The search order is the environment, `.env`, then the keyring."""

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
_AWS_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
# Every provider that is not listed here uses a variable named PROVIDER_API_KEY.
_VARIABLES_BY_PROVIDER: dict[str, tuple[str, ...]] = {
    "azure": ("AZURE_API_KEY", "AZURE_API_BASE", "AZURE_API_VERSION"),
    "bedrock": _AWS_VARIABLES,
    "bedrock_converse": _AWS_VARIABLES,
    "cohere_chat": ("COHERE_API_KEY",),
    "perplexity": ("PERPLEXITYAI_API_KEY",),
    "text-completion-openai": ("OPENAI_API_KEY",),
    "together_ai": ("TOGETHERAI_API_KEY",),
    "vertex_ai": ("VERTEXAI_PROJECT", "VERTEXAI_LOCATION", "VERTEXAI_CREDENTIALS"),
    **dict.fromkeys(("ollama", "ollama_chat", "lm_studio", "hosted_vllm", "llamafile"), ()),
}
_PROJECT_SUBFOLDERS = ("suites", "intents", "fixtures")
_variables_from_files: dict[str, str] = {}
"""The environment variables that `load_env_files` has set, so that it can unset them again."""


def get_key_variables(endpoint: ModelEndpoint) -> tuple[str, ...]:
    """Return the environment variables, such as OPENAI_API_KEY, that an AI model needs.

    They are listed whether or not they are set.
    """
    if endpoint.api_key_env and not endpoint.is_embedded:
        return (endpoint.api_key_env,)
    if (
        endpoint.is_embedded
        or endpoint.api_base
        or not (provider := get_provider_name(endpoint.model))
    ):
        return ()
    provider = "vertex_ai" if provider.startswith("vertex_ai") else provider
    default = re.sub(r"\W", "_", provider.upper(), flags=re.ASCII) + "_API_KEY"
    return _VARIABLES_BY_PROVIDER.get(provider, (default,))


def find_env_folders(file: Path | None, project: Path) -> tuple[Path, ...]:
    """Return the folders whose `.env` applies to a suite or test set, highest priority first.

    First comes the folder that holds `file`. If that is a standard project subfolder, such as
    `suites`, its parent comes next. The `project` folder comes last.
    """
    if file is None:
        return (project,)
    folder = file.resolve().parent
    parent = folder.parent if folder.name in _PROJECT_SUBFOLDERS else folder
    return tuple(dict.fromkeys((folder, parent, project)))


def load_env_files(folders: Iterable[Path]) -> None:
    """Set environment variables from the `.env` files in these folders.

    A variable that is already set keeps its value, and earlier folders take priority over later
    ones. Variables from previously loaded files are unset, so that one project's keys are never
    sent to another project's agents.
    """
    values = dict(ChainMap(*map(_read_env_file, folders)))
    for name, value in list(_variables_from_files.items()):
        if values.get(name) != value:
            del _variables_from_files[name]
            if os.environ.get(name) == value:
                del os.environ[name]
    for name in values.keys() - os.environ.keys():
        os.environ[name] = _variables_from_files[name] = values[name]


def register_env_secrets(folders: Iterable[Path]) -> None:
    """Mark the API keys in the environment and `.env` files as secrets to hide in any output.

    No environment variable is set.
    """
    for values in (os.environ, *map(_read_env_file, folders)):
        register_secrets(environment=values)


def load_from_keyring(variables: Iterable[str]) -> None:
    """Set each of these environment variables from the system keyring, unless it is already set."""
    for name in variables:
        if not os.environ.get(name) and (key := _read_keyring(name)):
            os.environ[name] = key


def find_key_source(variable: str, project: Path) -> KeySource | None:
    """Return where the value of a key's variable comes from, or None if it is not set anywhere."""
    if os.environ.get(variable):
        return "environment"
    if _read_env_file(project).get(variable):
        return ".env"
    return "keyring" if _read_keyring(variable) else None


def save_to_keyring(variable: str, key: str) -> None:
    """Store a key in the system keyring. Raises InputError if the keyring is missing or locked."""
    import keyring

    try:
        keyring.set_password(_KEYRING_SERVICE, variable, key)
    except Exception as error:  # Each keyring back end raises different exceptions.
        raise InputError(
            "The key was not saved, because the system keyring is missing or locked. "
            "Unlock the keyring, or save the key in .env instead."
        ) from error


def save_to_env_file(variable: str, key: str, project: Path) -> None:
    """Store a key in the project's `.env`, which is made private and added to `.gitignore`."""
    from dotenv import set_key

    path = project / ".env"
    gitignore = project / ".gitignore"
    with translate_write_errors(path):
        ignored = gitignore.read_bytes() if gitignore.exists() else b""
        if b".env" not in ignored.split():
            gap = b"\n" if ignored and not ignored.endswith(b"\n") else b""
            write_atomically(gitignore, ignored + gap + b".env\n")
        path.touch(0o600)
        path.chmod(0o600)
        set_key(path, variable, key)


def delete_key(variable: str, source: KeySource, project: Path) -> None:
    """Remove a key from the keyring or from `.env`. A key in the environment is left as it is."""
    import keyring
    from dotenv import unset_key

    if source == "keyring":
        keyring.delete_password(_KEYRING_SERVICE, variable)
    elif source == ".env":
        with translate_write_errors(project / ".env"):
            unset_key(project / ".env", variable)


def _read_env_file(folder: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    path = folder / ".env"
    try:
        values = dotenv_values(path, encoding="utf-8-sig") if path.is_file() else {}
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read. Save it as UTF-8 text.") from error
    return {name: value for name, value in values.items() if value is not None}


def _read_keyring(variable: str) -> str | None:
    import keyring

    with suppress(Exception):  # Servers often have no keyring, which is not an error.
        return keyring.get_password(_KEYRING_SERVICE, variable)
    return None


def resolve_api_key(endpoint: ModelEndpoint) -> str | None:
    """Return the API key to send to a model, or None to let litellm find the key itself.

    litellm reads the provider's usual variable, such as OPENAI_API_KEY. Raises InputError if the
    model's "api_key_env" setting names a variable that is not set.
    """
    if endpoint.api_key_env:
        return require_key(endpoint.model, endpoint.api_key_env)
    # Without a placeholder, litellm would send the user's OpenAI key to any custom server.
    return "none" if endpoint.api_base else None


def require_key(user: str, variable: str) -> str:
    """Return the API key in an environment variable. Raises InputError if it is not set.

    `user` names the AI model or agent that needs the key, for the error message.
    """
    if key := os.environ.get(variable, "").strip():
        return key
    raise make_missing_key_error(user, variable)


def make_missing_key_error(user: str, variable: str) -> InputError:
    """Return the error for an unset key. `user` names the model or agent that needs the key."""
    return InputError(
        f"{user} needs a key, and {variable} is not set. Set it in the environment, in a .env "
        "file in the suite's folder, or under Settings. Or use the embedded models (--embedded)."
    )
