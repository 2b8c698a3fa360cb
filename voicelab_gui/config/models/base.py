"""What all the models of a project's files have in common."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from voicelab_gui.core.problems import KeyPath, Severity
from voicelab_gui.util.text import suggest_closest

# Hints to the form builder. They travel in the JSON Schemas.
LONG_TEXT: dict[str, Any] = {"x-widget": "long-text"}
WORD_LIST: dict[str, Any] = {"x-widget": "words"}
ADVANCED: dict[str, Any] = {"x-advanced": True}
HIDDEN: dict[str, Any] = {"x-hidden": True}


def make_validation_error(message: str, fix: str = "") -> PydanticCustomError:
    """The error for a validator to raise, with its fix kept apart."""
    return PydanticCustomError("explained", "{message}", {"message": message, "fix": fix})


@dataclass(frozen=True)
class FieldProblem:
    """A problem that only shows once an object is whole. `place` is relative to that object."""

    place: KeyPath
    message: str
    fix: str
    severity: Severity = "error"


class Config(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        protected_namespaces=(),
    )

    @model_validator(mode="wrap")
    @classmethod
    def _read_kindly(cls, data: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """Take choices in any letter case and null for nothing, and explain unknown fields."""
        if not isinstance(data, dict):
            return validate(data)
        choices = _choice_fields(cls)
        data = {
            key: value.strip().lower() if key in choices and isinstance(value, str) else value
            for key, value in data.items()
            if value is not None or key not in _blank_when_null(cls)
        }
        try:
            return validate(data)
        except ValidationError as error:
            explained = [_with_advice(cls, details) for details in error.errors()]
            raise ValidationError.from_exception_data(error.title, explained) from None

    def find_problems(self) -> Iterator[FieldProblem]:
        """Look for problems that span fields. Runs none of the project's code."""
        return iter(())

    def iter_inline_models(
        self, raw_data: Any, place: KeyPath = ()
    ) -> Iterator[tuple[KeyPath, "Config"]]:
        """This object and those inside it, but not those that `written` only names by path."""
        yield place, self
        for name, data in raw_data.items():
            value = getattr(self, name, None)
            if isinstance(value, Config) and isinstance(data, dict):
                yield from value.iter_inline_models(data, (*place, name))
            elif isinstance(value, list) and isinstance(data, list):
                for index, (item, item_data) in enumerate(zip(value, data, strict=False)):
                    if isinstance(item_data, dict) and isinstance(item, Config):
                        yield from item.iter_inline_models(item_data, (*place, name, index))


@cache
def _choice_fields(model: type[Config]) -> set[str]:
    return {
        name
        for name, field in model.model_fields.items()
        if get_origin(field.annotation) is Literal
        and isinstance(get_args(field.annotation)[0], str)
    }


@cache
def _blank_when_null(model: type[Config]) -> set[str]:
    return {name for name, field in model.model_fields.items() if field.default in ("", [], {})}


def _with_advice(model: type[Config], details: ErrorDetails) -> InitErrorDetails:
    place = details["loc"]
    error = PydanticCustomError(details["type"], details["msg"], details.get("ctx"))
    if details["type"] == "extra_forbidden" and len(place) == 1:
        if re.fullmatch(r"api_?key|key|token", str(place[0]), re.IGNORECASE):
            error = make_validation_error(
                "Keys do not belong in files.",
                'Put it in the environment or a .env file, and give its name in "api_key_env".',
            )
        else:
            fields = [name for name, field in model.model_fields.items() if not field.alias]
            error = make_validation_error(
                f'"{place[0]}" is not a setting here.', suggest_closest(place[0], fields)
            )
    return InitErrorDetails(type=error, loc=place, input=details["input"])


def _not_blank(text: str) -> str:
    if not text.strip():
        raise make_validation_error("This is empty.", "Fill it in.")
    return text


NonBlankText = Annotated[str, AfterValidator(_not_blank), Field(json_schema_extra={"minLength": 1})]


class Document(Config):
    """An object that can be a file of its own."""

    KIND: ClassVar[str]

    schema_address: str | None = Field(None, alias="$schema", json_schema_extra=HIDDEN)
    version: Literal[1] = Field(1, json_schema_extra=HIDDEN)
    name: NonBlankText = Field(title="Name", description="What lists and results call it.")

    def find_member_problems(self) -> Iterator[FieldProblem]:
        """Look for problems in the files that this one names. It can take a while."""
        return iter(())


def find_duplicate_names(field: str, named: Sequence[Any]) -> Iterator[FieldProblem]:
    seen: set[str] = set()
    for index, each in enumerate(named):
        if each.name in seen:
            yield FieldProblem(
                (field, index),
                f'Two {field} here are called "{each.name}".',
                "Rename or remove one, so that results can tell them apart.",
            )
        seen.add(each.name)


def find_audio_problems(field: str, path: Path | None) -> Iterator[FieldProblem]:
    if path:
        import soundfile

        try:
            if not soundfile.info(path).frames:
                yield FieldProblem((field,), "This recording is empty.", "Name another.")
        except soundfile.LibsndfileError:
            yield FieldProblem((field,), "This is not audio.", "Use WAV, FLAC, MP3 or Ogg.")


def resolve_existing_file(name: str | Path, info: ValidationInfo) -> Path:
    """Find a file relative to the file that names it."""
    folder = info.context.folder if info.context else Path.cwd()
    fix = "Give its path relative to the file that names it."
    with suppress(OSError, ValueError):
        if not info.context and Path(name).is_file():
            return Path(name).resolve()
        if info.context and (path := info.context.resolve_path(str(name))):
            return path  # type: ignore[no-any-return]
        if (folder.parent / name).is_file():
            fix = f'Paths are relative to this file. Did you mean "../{name}"?'
    raise make_validation_error(
        f'There is no file "{name}".' if str(name).strip() else "No file is named here.",
        fix,
    )


ExistingFile = Annotated[Path, AfterValidator(resolve_existing_file)]
