"""Paths as people type them."""

from pathlib import Path

from activeloc.errors import InputError


def typed_path(text: str | Path, folder: Path = Path()) -> Path:
    """Either kind of slash serves, and ~/ is home. Any other name that begins with ~ is a name."""
    path = Path(str(text).replace("\\", "/"))
    return path.expanduser() if path.parts[:1] == ("~",) else folder / path


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
