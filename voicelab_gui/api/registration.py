"""Makes a class a type that files can name."""

import inspect
import re
from typing import Literal, TypeVar, get_args, get_origin

from voicelab_gui.api.connectors import AudioConnector, TextConnector
from voicelab_gui.api.metrics import Metric
from voicelab_gui.config.registry import register_kind
from voicelab_gui.core.errors import InputError

Kind = TypeVar("Kind", bound=Metric | TextConnector | AudioConnector)


def register(kind: type[Kind]) -> type[Kind]:
    """A decorator that adds a metric or a connector under its `type`. Raises InputError."""
    bases = (Metric, TextConnector, AudioConnector)
    if not (isinstance(kind, type) and issubclass(kind, bases)):
        raise InputError(f"{kind!r} is not a subclass of Metric, TextConnector or AudioConnector.")
    if inspect.isabstract(kind):
        raise InputError(f"{kind.__name__} needs a method {min(kind.__abstractmethods__)}().")
    # Now, while its module is still there to look annotations up in.
    kind.model_rebuild()
    annotation = kind.model_fields["type"].annotation
    names = get_args(annotation) if get_origin(annotation) is Literal else ()
    if len(names) != 1 or not re.fullmatch(r"[a-z][a-z0-9_-]*", str(names[0])):
        raise InputError(
            f'{kind.__name__} needs one name in lower case, as in type: Literal["my_type"].'
        )
    register_kind("metric" if issubclass(kind, Metric) else "agent", names[0], kind)
    return kind
