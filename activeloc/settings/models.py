"""Plain data onto pydantic models: scenes, suites, rigs and recordings are all checked here."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from activeloc.errors import InputError
from activeloc.files.paths import typed_path
from activeloc.settings.problems import explain_all
from activeloc.settings.text import read_yaml

VERSION = 1


class Settings(BaseModel):
    """A group of settings. Names forgive letter case, and an empty value means the default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {field.alias or name: field for name, field in cls.model_fields.items()}
        tidy = {}
        for key, value in given.items():
            name = setting_name(key)
            if name.isdigit() and value is None:  # as from {size_m: 0,5}
                raise ValueError(f"{key} stands alone: write decimals with a point")
            if name not in known:
                raise ValueError(f"{key!r} is not a setting. {suggest(name, list(known))}")
            if name in tidy:
                raise ValueError(f"{name} is set twice")
            tidy[name] = _tidy_value(name, value, set(_choices(known[name].annotation)))
        return {
            name: value
            for name, value in tidy.items()
            if value is not None or type(None) in _choices(known[name].annotation)
        }


class Document(Settings):
    """The top of a file."""

    version: int = VERSION

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, given: Any) -> Any:
        """Comes first, since another version's settings would look misspelt."""
        for name, version in given.items() if isinstance(given, dict) else ():
            if str(name).lower() == "version" and version not in (None, VERSION, str(VERSION)):
                raise ValueError(f"this activeloc reads version {VERSION}, not {version}")
        return given


def setting_name(key: object) -> str:
    return re.sub(r"[\s-]+", "_", str(key).strip().lower())


def suggest(name: str, known: list[str]) -> str:
    """What a misspelt name may have meant."""
    close = get_close_matches(name, known, 1) or [k for k in known if k.startswith(f"{name}_")]
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}"


def _choices(annotation: Any) -> Iterator[Any]:
    """The types and literal values that a setting can take."""
    if get_origin(annotation) is Annotated:
        yield from _choices(get_args(annotation)[0])
    elif get_origin(annotation) is Literal:
        yield from get_args(annotation)
    elif get_origin(annotation) in (get_origin(int | None), get_origin(Literal[0] | None)):
        for member in get_args(annotation):
            yield from _choices(member)
    else:
        yield get_origin(annotation) or annotation


def _tidy_value(name: str, value: Any, choices: set[Any]) -> Any:
    if isinstance(value, bool) and not choices & {bool, Any, value}:
        raise ValueError(f"{name} cannot be {str(value).lower()}")
    if isinstance(value, str) and value.strip().lower() in choices:
        return value.strip().lower()
    return value


def resolve(path: str | Path, info: ValidationInfo) -> Path:
    """A path as the settings file means it: relative to that file, perhaps typed on Windows."""
    return typed_path(str(path).strip(), info.context or Path())


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


AnyPath = Annotated[Path, AfterValidator(resolve)]
FilePath = Annotated[AnyPath, AfterValidator(_existing)]


def validate[Model: BaseModel](model: type[Model], data: Any, path: Path | None = None) -> Model:
    """Check plain data against a model. `path` is the file that the data came from."""
    try:
        return model.model_validate(data, context=path.absolute().parent if path else None)
    except ValidationError as error:
        problems = explain_all(error.errors())
        raise InputError("\n".join(f"{path}: {one}" if path else one for one in problems)) from None


def read_settings[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    return validate(model, read_yaml(path), path)


def overlaid(below: Any, above: Any) -> Any:
    """Plain settings with others laid over them, group by group."""
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: overlaid(below.get(key), value) for key, value in above.items()}
    return below if above is None else above


def changed[Model: BaseModel](settings: Model, **changes: object) -> Model:
    """The settings with those changes that are not None, checked again."""
    given = {name: value for name, value in changes.items() if value is not None}
    return validate(type(settings), dict(settings) | given)
