"""The user's own classes, named in a rig or suite. They are the only code that such files run."""

import re
import runpy
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationInfo

from activeloc.errors import InputError
from activeloc.settings.models import resolve


def class_name(name: str, info: ValidationInfo) -> str:
    """The name, with a file's path taken from the settings file's folder."""
    home, _, member = (part.strip() for part in name.rpartition(":"))
    if not (home and re.fullmatch(r"\w+", member)):
        raise ValueError(
            f"name a class as in my_file.py:MyClass or my_module:MyClass, not {name!r}"
        )
    return f"{resolve(home, info) if home.endswith('.py') else home}:{member}"


ClassName = Annotated[str, AfterValidator(class_name)]


def load_class(name: str) -> Callable[..., Any]:
    home, _, member = name.rpartition(":")
    try:
        members = runpy.run_path(home) if home.endswith(".py") else vars(import_module(home))
    except Exception as error:
        raise InputError(f"cannot load {home}: {type(error).__name__}: {error}") from error
    if not callable(found := members.get(member)):
        raise InputError(f"{home} has no class {member}")
    return found  # type: ignore[no-any-return]
