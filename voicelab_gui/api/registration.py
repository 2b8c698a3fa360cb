"""Registers a plug-in's metric or connector class, so that project files can use its type."""

import inspect
import re
from typing import Literal, TypeVar, get_args, get_origin

from voicelab_gui.api.connectors import AudioConnector, TextConnector
from voicelab_gui.api.metrics import Metric
from voicelab_gui.config.registry import register_kind
from voicelab_gui.core.errors import InputError

Kind = TypeVar("Kind", bound=Metric | TextConnector | AudioConnector)


def register(kind: type[Kind]) -> type[Kind]:
    """Register a metric or connector class under the name in its `type` field.

    Use this as a class decorator. Project files can then use that name as a `type`.

    Args:
        kind: A subclass of `Metric`, `TextConnector` or `AudioConnector`.

    Returns:
        The same class, unchanged.

    Raises:
        InputError: The class is not such a subclass, lacks a required method, has no valid `type`,
            or has the same `type` as an installed metric or connector.

    Example:
        @api.register
        class AlwaysPasses(api.Metric):
            type: Literal["always_passes"]

            def check(self, call: api.Conversation) -> api.Score:
                return api.Score("pass", "This metric always passes.")
    """
    bases = (Metric, TextConnector, AudioConnector)
    if not (isinstance(kind, type) and issubclass(kind, bases)):
        raise InputError(f"{kind!r} is not a subclass of Metric, TextConnector or AudioConnector.")
    if inspect.isabstract(kind):
        raise InputError(
            f"{kind.__name__} must define the method {min(kind.__abstractmethods__)}()."
        )
    # Build the model now, while its annotations can still be looked up in its module.
    kind.model_rebuild()
    annotation = kind.model_fields["type"].annotation
    names = get_args(annotation) if get_origin(annotation) is Literal else ()
    if len(names) != 1 or not re.fullmatch(r"[a-z][a-z0-9_-]*", str(names[0])):
        raise InputError(
            f"{kind.__name__} needs a type field with one lower-case name, such as type: "
            'Literal["my_type"].'
        )
    register_kind("metric" if issubclass(kind, Metric) else "agent", names[0], kind)
    return kind
