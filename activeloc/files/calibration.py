"""Ears as a NumPy archive: a head model's constructor arguments, and where they came from."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from activeloc.errors import InputError, require_between
from activeloc.files.output import new_file
from activeloc.files.paths import require_file
from activeloc.hearing.heads import HeadModel, Mismatched, OpenArray, RigidSphere
from activeloc.hearing.learned import Adapted, Corrected
from activeloc.hearing.measured import MeasuredHead

VERSION = 1
MOST_BYTES = 500_000_000
KINDS: dict[str, type[HeadModel]] = {
    "array": OpenArray,
    "sphere": RigidSphere,
    "measured": MeasuredHead,
    "mismatched": Mismatched,
    "corrected": Corrected,
    "adapted": Adapted,
}


def write_ears(path: Path, model: HeadModel, rig: str) -> None:
    """Only ears are ever replaced, and only by a complete file."""
    if path.exists():
        with _archive(path, "will not be replaced: it is not"):
            pass
    with new_file(path, replace=True) as temporary, temporary.open("wb") as file:
        np.savez(file, activeloc_ears=VERSION, rig=rig, **_flattened(model))


def read_ears(path: Path) -> tuple[HeadModel, str]:
    """The model, and the name of the rig that it belongs to."""
    require_file(path)
    with _archive(path, "is not") as stored, np.errstate(all="ignore"):
        model = _built(stored)
        require_between("the number of microphones", len(model.positions_m), 2, 16)
        require_between("the microphones' reach in m", np.abs(model.positions_m).max(), 0.001, 2)
        hz = np.array([1000.0])
        probe = model.response(np.eye(3), hz) * model.trust(hz)
        if probe.shape != (3, len(model.positions_m), 1) or not np.isfinite(probe).all():
            raise ValueError("it gives no responses")
        return model, str(stored["rig"])


@contextmanager
def _archive(path: Path, verdict: str) -> Iterator[Mapping[str, Any]]:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise ValueError("too large")
        with np.load(path) as stored:
            if stored["activeloc_ears"] > VERSION:
                raise InputError("it was written by a newer activeloc")
            yield stored
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except Exception as error:  # damage shows in zipfile, zlib, NumPy or a model, each in its way
        raise InputError(f"{path} {verdict} a complete file of ears") from error


def _flattened(model: HeadModel, prefix: str = "") -> dict[str, Any]:
    kind = next((name for name, made in KINDS.items() if type(model) is made), None)
    if kind is None:
        raise InputError(f"ears of the class {type(model).__name__} cannot be saved")
    flat = {f"{prefix}kind": kind}
    for name in inspect.signature(type(model)).parameters:
        value = getattr(model, name)
        flat |= _flattened(value, f"{prefix}base.") if name == "base" else {prefix + name: value}
    return flat


def _built(stored: Mapping[str, Any], prefix: str = "") -> HeadModel:
    def argument(name: str) -> Any:
        if name == "base":
            return _built(stored, f"{prefix}base.")
        if not np.isfinite(value := stored[prefix + name]).all():
            raise InputError(f"its {name} are not all finite")
        if name in ("radius_m", "size", "sample_rate") and not value > 0:
            raise InputError(f"its {name} must be above 0")
        return value if value.ndim else value.item()

    kind = KINDS[str(stored[f"{prefix}kind"])]
    return kind(*map(argument, inspect.signature(kind).parameters))
