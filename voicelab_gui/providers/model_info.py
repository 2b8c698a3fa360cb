"""Reads litellm's list of models and prices without importing litellm, which takes seconds."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_PRICE_FILE = "model_prices_and_context_window_backup.json"


@cache
def _load_models() -> dict[str, dict[str, Any]]:
    package = find_spec("litellm")
    assert package and package.origin
    models: dict[str, dict[str, Any]] = json.loads(
        Path(package.origin).with_name(_PRICE_FILE).read_bytes()
    )
    return models


def get_model_info(model: str) -> dict[str, Any]:
    """Return a model's entry in litellm's list, or an empty dictionary if it is not listed."""
    provider, _, name = model.partition("/")
    bare = _load_models().get(name, {})
    return _load_models().get(model) or (bare if bare.get("litellm_provider") == provider else {})


def list_cheapest_chat_models(provider: str) -> list[str]:
    """List a provider's chat models as "provider/name", from the cheapest to the most expensive.

    Only models that support structured output and are not deprecated are listed.
    """
    priced = (
        (info["input_cost_per_token"], name.removeprefix(f"{provider}/"))
        for name, info in _load_models().items()
        if (info.get("litellm_provider"), info.get("mode")) == (provider, "chat")
        and info.get("input_cost_per_token")
        and info.get("supports_response_schema")
        and not info.get("deprecation_date")
    )
    return [f"{provider}/{name}" for _, name in sorted(priced)]


def get_provider_name(model: str) -> str | None:
    """Return the provider that serves a model, such as "openai", or None if it is unknown."""
    if "/" in model:
        return model.partition("/")[0]
    # litellm drops retired models from its list, but project files may still name them.
    families = {"gpt-": "openai", "claude-": "anthropic"}
    by_family = next((name for prefix, name in families.items() if model.startswith(prefix)), None)
    return get_model_info(model).get("litellm_provider") or by_family
