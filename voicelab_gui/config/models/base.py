"""The base classes, field types and validators that all project file models share."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Protocol, get_args, get_origin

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
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from voicelab_gui.core.problems import KeyPath, Severity

# These hints are written into the JSON Schemas, where they tell the window how to show a field.
LONG_TEXT: dict[str, Any] = {"x-widget": "long-text"}
WORD_LIST: dict[str, Any] = {"x-widget": "words"}
ADVANCED: dict[str, Any] = {"x-advanced": True}
HIDDEN: dict[str, Any] = {"x-hidden": True}


EXPLAINED_ERROR = "explained"
"""The type of the errors that `make_validation_error` makes."""
FIELD_ERROR = "explained_field"
"""The type of the errors that `make_field_error` makes."""
ERROR_ORIGIN_KEY = "voicelab_origin"
"""The key under which a validation error's context holds its `ErrorOrigin`."""


def make_validation_error(message: str, fix: str = "") -> PydanticCustomError:
    """Return an error for a validator to raise, with a message and advice on how to fix it."""
    return PydanticCustomError(EXPLAINED_ERROR, "{message}", {"message": message, "fix": fix})


def make_field_error(predicate: str, fix: str) -> PydanticCustomError:
    """Return an error for a validator to raise, whose message will begin with the field's label.

    `predicate` is the rest of the sentence. For example, "is empty." becomes '"Goal" is empty.'.
    """
    context = {"predicate": predicate, "fix": fix}
    return PydanticCustomError(FIELD_ERROR, "This value {predicate}", context)


@dataclass(frozen=True)
class ErrorOrigin:
    """The pydantic class in which a validation error arose, and the error's key path in it.

    A pydantic error names a field only by its key, such as "time_limit_s". The class is needed to
    look up the label that the field has in the window, such as "Time limit (s)".
    """

    model: type[BaseModel]
    place: KeyPath


def get_field_label(key: str, field: FieldInfo) -> str:
    """Return a field's label in the window's forms, which is its title in the JSON Schema."""
    return field.title or key.title().replace("_", " ").strip()


def describe_field(model: type[BaseModel], key: str) -> str:
    """Return a field's label and key, for a message that asks the user to set that field.

    An example is '"Time limit (s)" ("time_limit_s" in the file)'.
    """
    field = model.model_fields[key]
    return f'"{get_field_label(key, field)}" ("{field.alias or key}" in the file)'


def _make_model_title(model: type) -> str:
    """Turn a class name such as "JudgeScale" into a title such as "Judge scale"."""
    first, *others = re.split(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", model.__name__)
    words = (word if word.isupper() else word.lower() for word in others)
    return " ".join([first.lstrip("_"), *words])


@dataclass(frozen=True)
class FieldProblem:
    """A mistake in a project file that type validation cannot find, such as a duplicate name.

    `place` is the path of keys from the object that was checked to the field with the mistake.
    """

    place: KeyPath
    message: str
    fix: str
    severity: Severity = "error"


class Config(BaseModel):
    """The base of every pydantic class that is read from a project file.

    Instances are immutable, and unknown keys are errors. A subclass's docstring, and the titles and
    descriptions of its fields, are shown to users in the window's forms.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        protected_namespaces=(),
        model_title_generator=_make_model_title,
    )

    @model_validator(mode="wrap")
    @classmethod
    def _validate_leniently(cls, data: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """Validate `data`, accepting choices in any letter case and null for an empty field.

        Each error is also tagged with its `ErrorOrigin`, so that its message can name the field by
        its label.
        """
        if not isinstance(data, dict):
            return validate(data)
        choices = _get_choice_fields(cls)
        data = {
            key: value.strip().lower() if key in choices and isinstance(value, str) else value
            for key, value in data.items()
            if value is not None or key not in _get_fields_with_empty_default(cls)
        }
        try:
            return validate(data)
        except ValidationError as error:
            tagged = [_tag_with_origin(cls, details) for details in error.errors()]
            raise ValidationError.from_exception_data(error.title, tagged) from None

    def find_problems(self) -> Iterator[FieldProblem]:
        """Yield the problems that validating each field alone cannot find.

        A subclass that overrides this method must not import or run the user's Python files,
        because validating a project has to be safe.
        """
        return iter(())

    def iter_inline_models(
        self, raw_data: Any, place: KeyPath = ()
    ) -> Iterator[tuple[KeyPath, "Config"]]:
        """Yield this settings object and each object nested in it, with its key path in the file.

        `raw_data` is the parsed data that this object was built from. An object that the data
        refers to by a file path is skipped.
        """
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
def _get_choice_fields(model: type[Config]) -> set[str]:
    """Return the names of the fields whose value is one of a fixed set of strings."""
    return {
        name
        for name, field in model.model_fields.items()
        if get_origin(field.annotation) is Literal
        and isinstance(get_args(field.annotation)[0], str)
    }


@cache
def _get_fields_with_empty_default(model: type[Config]) -> set[str]:
    return {name for name, field in model.model_fields.items() if field.default in ("", [], {})}


def _tag_with_origin(model: type[Config], details: ErrorDetails) -> InitErrorDetails:
    """Return a copy of a validation error that records `model` as the class where it arose.

    The class is needed to look up the invalid field's label for the message. An error that came
    from an object nested in `model` keeps the class of that object.
    """
    context = {ERROR_ORIGIN_KEY: ErrorOrigin(model, details["loc"]), **details.get("ctx", {})}
    error = PydanticCustomError(details["type"], details["msg"], context)
    return InitErrorDetails(type=error, loc=details["loc"], input=details["input"])


def _reject_blank(text: str) -> str:
    if not text.strip():
        raise make_field_error("is empty.", "Fill it in.")
    return text


NonBlankText = Annotated[
    str, AfterValidator(_reject_blank), Field(json_schema_extra={"minLength": 1})
]


class Document(Config):
    """A named object that can be stored as a separate file, such as a suite or a tool."""

    KIND: ClassVar[str]

    schema_address: str | None = Field(None, alias="$schema", json_schema_extra=HIDDEN)
    version: Literal[1] = Field(1, json_schema_extra=HIDDEN)
    name: NonBlankText = Field(
        title="Name", description="This name is shown in lists and in results."
    )

    def find_member_problems(self) -> Iterator[FieldProblem]:
        """Yield the mistakes that appear only when the objects in this file are used together.

        An example is a suite's scenario that needs data which one of the suite's agents cannot
        give. These checks can be slow, so they are not run on every keystroke.
        """
        return iter(())


def find_duplicate_names(field: str, named: Sequence[Any]) -> Iterator[FieldProblem]:
    """Yield a validation problem for each repeated name in a list, such as a suite's agents."""
    seen: set[str] = set()
    for index, item in enumerate(named):
        if item.name in seen:
            yield FieldProblem(
                (field, index),
                f'Two {field} in this list are called "{item.name}".',
                "Rename or remove one of them, so that they can be told apart in results.",
            )
        seen.add(item.name)


def find_audio_problems(field: str, path: Path | None) -> Iterator[FieldProblem]:
    """Yield a problem if the file `path`, which the setting `field` names, holds no audio."""
    if path:
        import soundfile

        try:
            if not soundfile.info(path).frames:
                yield FieldProblem(
                    (field,), "This recording is empty.", "Choose a file that contains audio."
                )
        except soundfile.LibsndfileError:
            yield FieldProblem(
                (field,), "This file cannot be read as audio.", "Use a WAV, FLAC, MP3 or Ogg file."
            )


class FileResolver(Protocol):
    """A pydantic validation context that finds the files which a project file refers to.

    Pass one as `context` when validating a model that has path fields. Without a context, paths
    are relative to the working folder.

    Example:
        @dataclass(frozen=True)
        class FolderResolver:
            folder: Path

            def resolve_path(self, name: str) -> Path | None:
                path = (self.folder / name).resolve()
                return path if path.is_file() else None

        LineCondition.model_validate(data, context=FolderResolver(Path("suites")))
    """

    @property
    def folder(self) -> Path:
        """The folder of the file that is being validated."""

    def resolve_path(self, name: str) -> Path | None:
        """Find a file that is referred to by a relative path.

        Args:
            name: The path as it is written, relative to `folder`.

        Returns:
            The file's absolute path, or None if the file does not exist.
        """


def resolve_existing_file(name: str | Path, info: ValidationInfo) -> Path:
    """Resolve a path relative to the file being validated, and fail if no such file exists."""
    resolver: FileResolver | None = info.context
    folder = resolver.folder if resolver else Path.cwd()
    fix = "Give a path that is relative to the file in which it is written."
    with suppress(OSError, ValueError):
        if not resolver and Path(name).is_file():
            return Path(name).resolve()
        if resolver and (path := resolver.resolve_path(str(name))):
            return path
        if (folder.parent / name).is_file():
            fix = f'Paths are relative to this file. Did you mean "../{name}"?'
    if not str(name).strip():
        raise make_field_error("needs the path of a file.", fix)
    raise make_validation_error(f'There is no file "{name}".', fix)


ExistingFile = Annotated[Path, AfterValidator(resolve_existing_file)]
