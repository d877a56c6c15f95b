"""What a calibration found, and the rules by which it is kept."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from activeloc.arrays import Floats
from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.files.output import new_file
from activeloc.settings.models import overlaid, read_settings
from activeloc.settings.rig import Calibration
from activeloc.settings.text import to_yaml

Result = Ears | Calibration
CLEARLY_BETTER = 0.9
"""A new error must be under this share of the old: a few held-out pieces decide no finer."""


class Chart(NamedTuple):
    title: str
    x_label: str
    y_label: str
    series: Mapping[str, tuple[Floats, Floats]]
    style: str = "."
    """As matplotlib writes it: dots, or "-" for lines."""


class Outcome(NamedTuple):
    result: Result
    findings: list[str]
    charts: list[Chart]
    before_deg: float | None
    after_deg: float
    """Mean errors on held-out data. There is none before if no ears were given."""
    error_of: Callable[[Result], float]
    """The error of another calibration on the same data."""


def mean_size(errors: tuple[Floats, Floats]) -> float:
    return float(np.abs(errors[1]).mean())


def earlier_result(path: Path, rig: str, part: str, channels: int) -> Result | None:
    """What `path` holds now. Only the same part of the same rig may be replaced."""
    if not path.exists():
        return None
    try:
        earlier = Ears.load(path) if part == "ears" else read_settings(path, Calibration)
    except InputError:
        earlier = None
    if earlier is None or (isinstance(earlier, Calibration) and getattr(earlier, part) is None):
        raise InputError(f"{path} is not a calibration of the {part}: choose another name with -o")
    if earlier.rig != rig:
        owner = f"the rig {earlier.rig}" if earlier.rig else "another rig"
        raise InputError(f"{path} belongs to {owner}, not {rig}: choose another name with -o")
    if isinstance(earlier, Ears) and earlier.channels != channels:
        raise InputError(
            f"{path} is for {earlier.channels} microphones, not {channels}: "
            "choose another name with -o"
        )
    return earlier


def save_result(result: Result, path: Path, earlier: Result | None) -> None:
    """Settings that were measured earlier, but not this time, are kept."""
    if isinstance(result, Ears):
        result.save(path)
        return
    keys = result.model_dump(exclude_none=True)
    if isinstance(earlier, Calibration):
        keys = overlaid(earlier.model_dump(exclude_none=True), keys)
    with new_file(path, replace=True) as temporary:
        temporary.write_text(to_yaml(keys), encoding="utf-8")
