"""Field annotations for "any registered type" and "an object, or the path of its file"."""

from dataclasses import dataclass
from typing import Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationInfo
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import InitErrorDetails, ValidationError, core_schema

from voicelab_gui.config.models.base import Config, make_validation_error, resolve_existing_file
from voicelab_gui.config.registry import KindFamily, list_kind_names, load_kind_class
from voicelab_gui.util.text import quote_names, suggest_closest


@dataclass(frozen=True)
class RegisteredType:
    """Validate as whichever registered class the object's `type` names."""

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
            raise make_validation_error(
                "This should be an object.", f'Its "type" is one of {quote_names(names)}.'
            )
        name = str(value.get("type", "")).strip().lower()
        if name in names:
            return load_kind_class(self.family, name).model_validate(value, context=info.context)
        message = f'There is no {self.family} type "{name}".' if name else '"type" is missing.'
        fix = suggest_closest(name, names)
        if name and self.family != "caller" and not fix.startswith("Did you mean"):
            fix += " If it is a plug-in's, install that, or name its file in VOICELAB_PLUGINS."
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
    """Accept the path of a file of this kind in place of the object."""

    kind: str

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        if isinstance(source, type) and issubclass(source, Config):
            source.model_rebuild()  # Once, or every model that holds it would build its own.
        return core_schema.with_info_before_validator_function(self._follow, handler(source))

    def _follow(self, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, str) and info.context:
            return info.context.load_reference(resolve_existing_file(value, info), self.kind)
        return value

    def __get_pydantic_json_schema__(
        self, schema: core_schema.CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        path = {"type": "string", "title": "From a file", "x-file-kind": self.kind}
        return {"anyOf": [handler(schema), path]}
