"""litellm's list of models and prices, read as data: importing litellm itself takes seconds."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_LIST = "model_prices_and_context_window_backup.json"


@cache
def _models() -> dict[str, dict[str, Any]]:
    package = find_spec("litellm")
    assert package and package.origin
    models: dict[str, dict[str, Any]] = json.loads(
        Path(package.origin).with_name(_LIST).read_bytes()
    )
    return models


def get_model_info(model: str) -> dict[str, Any]:
    """Its entry, or nothing."""
    provider, _, name = model.partition("/")
    bare = _models().get(name, {})
    return _models().get(model) or (bare if bare.get("litellm_provider") == provider else {})


def list_cheapest_chat_models(provider: str) -> list[str]:
    """Those that can answer in JSON and are not being retired, each with its provider first."""
    priced = (
        (each["input_cost_per_token"], name.removeprefix(f"{provider}/"))
        for name, each in _models().items()
        if (each.get("litellm_provider"), each.get("mode")) == (provider, "chat")
        and each.get("input_cost_per_token")
        and each.get("supports_response_schema")
        and not each.get("deprecation_date")
    )
    return [f"{provider}/{name}" for _, name in sorted(priced)]


def get_provider_name(model: str) -> str | None:
    if "/" in model:
        return model.partition("/")[0]
    # Models leave the list when they are retired, but files go on naming them.
    families = {"gpt-": "openai", "claude-": "anthropic"}
    by_family = next((maker for start, maker in families.items() if model.startswith(start)), None)
    return get_model_info(model).get("litellm_provider") or by_family
