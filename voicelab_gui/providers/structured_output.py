"""Asks a remote model for structured output: a reply that is guaranteed to fit a JSON Schema."""

from typing import Any

from voicelab_gui.providers.base import ChatRequest
from voicelab_gui.providers.model_info import get_model_info

# These keywords limit the embedded models' replies. Some providers refuse a schema that has them.
_LIMIT_KEYWORDS = ("maxLength", "maxItems", "minimum", "maximum")


def build_response_format(model: str, request: ChatRequest) -> dict[str, Any]:
    """Return a request's `response_format` argument, or {} if it is not wanted or supported."""
    if not (request.enforce_schema and get_model_info(model).get("supports_response_schema")):
        return {}
    definition = {"name": "answer", "strict": True, "schema": _make_strict(request.reply_schema)}
    return {"response_format": {"type": "json_schema", "json_schema": definition}}


def _make_strict(schema: Any) -> dict[str, Any]:
    """Convert a JSON Schema to the form that every provider's strict mode accepts."""
    strict = {key: value for key, value in schema.items() if key not in _LIMIT_KEYWORDS}
    if "properties" in schema:
        properties = {name: _make_strict(field) for name, field in schema["properties"].items()}
        strict |= {"properties": properties, "additionalProperties": False}
    if "items" in schema:
        strict["items"] = {"type": schema["items"]["type"]}
    elif "integer" in schema.get("type", ""):  # A remote judge may give a rating such as 3.5.
        strict["type"] = ["number", "null"] if "null" in schema["type"] else "number"
    return strict
