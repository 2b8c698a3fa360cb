"""Asks a hosted model for structured output: a reply that is sure to fit a JSON Schema."""

from typing import Any

from voicelab_gui.providers.base import ChatRequest
from voicelab_gui.providers.model_info import get_model_info

# These keep the embedded models brief. Some providers refuse a schema that has them.
_LIMITS = ("maxLength", "maxItems", "minimum", "maximum")


def build_response_format(model: str, request: ChatRequest) -> dict[str, Any]:
    """The argument that asks for the request's schema. It is empty if the model cannot do that."""
    if not (request.enforce_schema and get_model_info(model).get("supports_response_schema")):
        return {}
    definition = {"name": "answer", "strict": True, "schema": _strict(request.reply_schema)}
    return {"response_format": {"type": "json_schema", "json_schema": definition}}


def _strict(schema: Any) -> dict[str, Any]:
    """A schema in the form that every provider's strict mode takes."""
    strict = {key: value for key, value in schema.items() if key not in _LIMITS}
    if "properties" in schema:
        properties = {name: _strict(each) for name, each in schema["properties"].items()}
        strict |= {"properties": properties, "additionalProperties": False}
    if "items" in schema:
        strict["items"] = {"type": schema["items"]["type"]}
    elif "integer" in schema.get("type", ""):  # A score may lie between two whole numbers.
        strict["type"] = ["number", "null"] if "null" in schema["type"] else "number"
    return strict
