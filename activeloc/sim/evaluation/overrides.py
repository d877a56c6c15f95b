"""Settings addressed by dotted paths such as `talkers.0.level_db`, and random values for them."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from activeloc.errors import InputError
from activeloc.settings.models import Settings, setting_name

RIVALS = {
    "size_m": ("corners_m", "height_m", "measured"),
    "corners_m": ("size_m", "measured"),
    "rt60_s": ("materials", "measured"),
    "materials": ("rt60_s", "measured"),
    "measured": ("size_m", "corners_m", "height_m", "rt60_s", "materials"),
    "position_m": ("azimuth_deg", "elevation_deg", "distance_m"),
    "azimuth_deg": ("position_m",),
    "pair": ("sphere",),
    "sphere": ("pair",),
}
"""A group that names a setting drops the other ways of saying the same."""

MOST_STEPS = 10

Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Numbers = Number | Annotated[tuple[Number, ...], Field(min_length=1)]


class Draw(Settings):
    """A distribution. Its two parameters are numbers, or lists for a setting that is a list."""

    uniform: tuple[Numbers, Numbers] | None = None
    log_uniform: tuple[Numbers, Numbers] | None = None
    normal: tuple[Numbers, Numbers] | None = None
    choice: list[Any] | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError("give one of uniform, log_uniform, normal and choice")
        first, second = self.uniform or self.log_uniform or self.normal or (0, 0)
        if np.shape(first) != np.shape(second):
            raise ValueError("give two numbers, or two lists of one length")
        if np.any(np.less(second, 0 if self.normal else first)):
            raise ValueError("give [lowest, highest], or for normal [mean, standard deviation]")
        if self.log_uniform and np.min(first) <= 0:
            raise ValueError("log_uniform needs numbers above 0")
        return self

    def draws(self, rng: np.random.Generator, log: list[Any]) -> Iterator[Any]:
        while True:
            log.append(self._draw(rng))
            yield log[-1]

    def _draw(self, rng: np.random.Generator) -> Any:
        if self.uniform:
            value = rng.uniform(*self.uniform)
        elif self.log_uniform:
            value = np.exp(rng.uniform(*np.log(self.log_uniform)))
        elif self.normal:
            value = rng.normal(*self.normal)
        else:
            return (self.choice or [])[rng.integers(len(self.choice or []))]
        return np.vectorize(lambda number: float(f"{number:.4g}"))(value).tolist()


def overridden(settings: Any, path: str, values: Iterator[Any]) -> Any:
    """A copy of plain settings with the next value at the path. `*` is each item of a list.

    A group of settings changes only those that it names.
    """

    def changed(node: Any, steps: list[str]) -> Any:
        if not steps:
            return _regrouped(node, next(values))
        step, *rest = steps
        if isinstance(node, list) and (step == "*" or (step.isdecimal() and int(step) < len(node))):
            return [
                changed(item, rest) if step == "*" or int(step) == index else item
                for index, item in enumerate(node)
            ]
        if step == "*" or step.isdecimal() or not isinstance(node, dict | None):
            raise InputError(f"{path}: the scene has no {step} at that place. Lists count from 0")
        key = _spelt(step, node or {})
        return (node or {}) | {key: changed((node or {}).get(key), rest)}

    return changed(settings, steps_of(path))


def _regrouped(old: Any, new: Any) -> Any:
    """Like `overlaid`, for settings as they were typed: in any spelling, and with rivals."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    rivals = {rival for name in new for rival in RIVALS.get(setting_name(name), ())}
    kept = {key: value for key, value in old.items() if setting_name(key) not in rivals}
    keys = {name: _spelt(setting_name(name), kept, name) for name in new}
    return kept | {key: _regrouped(kept.get(key), new[name]) for name, key in keys.items()}


def _spelt(name: str, settings: dict[Any, Any], otherwise: Any = None) -> Any:
    """The name as these settings spell it."""
    fresh = name if otherwise is None else otherwise
    return next((key for key in settings if setting_name(key) == name), fresh)


def covers(path: str, other: str) -> bool:
    """Whether a value at `path` may replace all that is at `other`."""
    steps, others = steps_of(path), steps_of(other)
    pairs = zip(steps, others, strict=False)
    return len(steps) <= len(others) and all(step in ("*", its) for step, its in pairs)


def steps_of(path: str) -> list[str]:
    """`talkers[0].level_db` means the same as `talkers.0.level_db`."""
    steps = [setting_name(step) for step in re.findall(r"[^.\[\]]+", path)]
    if not 0 < len(steps) <= MOST_STEPS or steps[0] == "seed":
        raise InputError(f"{path!r:.60}: name any setting of the scene but its seed: use seeds")
    return steps
