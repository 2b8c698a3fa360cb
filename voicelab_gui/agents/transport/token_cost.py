"""Calculates the cost of a speech model's text and audio tokens."""

from voicelab_gui.core.events import ModelRole, Usage
from voicelab_gui.providers.model_info import get_model_info

_TokenCounts = tuple[int | None, int | None]
"""The total number of tokens, and how many of those tokens are audio."""


def price_token_usage(
    role: ModelRole,
    model: str,
    input_tokens: _TokenCounts,
    output_tokens: _TokenCounts,
    *,
    is_cached: bool,
) -> Usage:
    """Return the usage of one response from a speech model, with its cost if that is known.

    The cost is unknown if any input was cached. Cached text and cached audio have different
    prices, and servers do not say how much of each there was.
    """
    prices = get_model_info(model)
    counts = {}
    for direction, (total, audio) in (("input", input_tokens), ("output", output_tokens)):
        counts[f"{direction}_cost_per_audio_token"] = audio or 0
        counts[f"{direction}_cost_per_token"] = (total or 0) - (audio or 0)
    used = {name: count for name, count in counts.items() if count}
    is_known = used and not is_cached and used.keys() <= prices.keys()
    cost = sum(count * prices[name] for name, count in used.items()) if is_known else None
    return Usage(
        role=role,
        model=model,
        input_tokens=input_tokens[0],
        output_tokens=output_tokens[0],
        cost_usd=cost,
    )
