"""Field annotations that accept any registered type, or a file path in place of an object."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationInfo
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import InitErrorDetails, ValidationError, core_schema

from voicelab_gui.config.models.base import (
    Config,
    Document,
    make_field_error,
    make_validation_error,
    resolve_existing_file,
)
from voicelab_gui.config.registry import KindFamily, list_kind_names, load_kind_class
from voicelab_gui.util.text import find_closest_name, quote_names, suggest_closest


@runtime_checkable
class ReferenceLoader(Protocol):
    """A pydantic validation context that can load an object, such as a tool, from its own file.

    It is used where a project file gives a file's path instead of defining the object inline.
    """

    def load_reference(self, path: Path, kind: str) -> Document:
        """Return the document in `path`, or fail validation if it is not a valid `kind`."""


@dataclass(frozen=True)
class RegisteredType:
    """A pydantic annotation that picks an object's class from its `type` key, such as "http"."""

    family: KindFamily

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return core_schema.with_info_after_validator_function(
            self._validate, core_schema.any_schema()
        )

    def _validate(self, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, Config):
            return value
        names = list_kind_names(self.family)
        if not isinstance(value, dict):
            raise make_field_error(
                "should be an object.", f'Give it a "type" that is one of {quote_names(names)}.'
            )
        name = str(value.get("type", "")).strip().lower()
        if name in names:
            return load_kind_class(self.family, name).model_validate(value, context=info.context)
        if name:
            message = f'There is no {self.family} type "{name}".'
        else:
            message = '"Type" ("type" in the file) is missing.'
        fix = suggest_closest(name, names)
        if name and self.family != "caller" and not find_closest_name(name, names):
            fix += (
                " If a plug-in provides this type, install the plug-in or add its file to "
                "VOICELAB_PLUGINS."
            )
        error = InitErrorDetails(type=make_validation_error(message, fix), loc=("type",), input="")
        raise ValidationError.from_exception_data(self.family, [error])

    def __get_pydantic_json_schema__(
        self, schema: core_schema.CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        classes = [load_kind_class(self.family, name) for name in list_kind_names(self.family)]
        for kind in classes:
            kind.model_rebuild()
        union = handler(
            core_schema.union_schema([kind.__pydantic_core_schema__ for kind in classes])
        )
        return {"oneOf": union.get("anyOf", [union])}


@dataclass(frozen=True)
class OrFile:
    """A pydantic annotation that lets a field hold either an object or the path of its file.

    `kind` is the kind of file that is expected, such as "persona".
    """

    kind: str

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        if isinstance(source, type) and issubclass(source, Config):
            # Build the schema once here. Otherwise every model with such a field would rebuild it.
            source.model_rebuild()
        return core_schema.with_info_before_validator_function(self._load_if_path, handler(source))

    def _load_if_path(self, value: Any, info: ValidationInfo) -> Any:
        loader: object = info.context
        if isinstance(value, str) and isinstance(loader, ReferenceLoader):
            return loader.load_reference(resolve_existing_file(value, info), self.kind)
        return value

    def __get_pydantic_json_schema__(
        self, schema: core_schema.CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        path = {"type": "string", "title": "From a file", "x-file-kind": self.kind}
        return {"anyOf": [handler(schema), path]}
