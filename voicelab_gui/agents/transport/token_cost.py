"""What a speech model's tokens cost."""

from voicelab_gui.core.events import ModelRole, Usage
from voicelab_gui.providers.model_info import get_model_info

_Tokens = tuple[int | None, int | None]
"""In all, and how many of those were sound."""


def price_token_usage(
    role: ModelRole, model: str, taken: _Tokens, given: _Tokens, *, is_cached: bool
) -> Usage:
    """Cached input costs less, by kind, and servers do not say how much of each there was."""
    amounts, prices = {}, get_model_info(model)
    for way, (total, audio) in (("input", taken), ("output", given)):
        amounts[f"{way}_cost_per_audio_token"] = audio or 0
        amounts[f"{way}_cost_per_token"] = (total or 0) - (audio or 0)
    used = {name: count for name, count in amounts.items() if count}
    is_known = used and not is_cached and used.keys() <= prices.keys()
    cost = sum(count * prices[name] for name, count in used.items()) if is_known else None
    return Usage(
        role=role, model=model, input_tokens=taken[0], output_tokens=given[0], cost_usd=cost
    )
