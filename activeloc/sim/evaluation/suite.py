"""A suite file, and the trials that it stands for."""

import json
import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import combinations, count, repeat
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from activeloc.errors import InputError
from activeloc.settings.models import Document, FilePath, read_settings, setting_name, validate
from activeloc.sim.evaluation.methods import Method
from activeloc.sim.evaluation.overrides import Draw, covers, overridden, steps_of
from activeloc.sim.evaluation.recordings import RecordingSettings
from activeloc.sim.scene import BUILT_IN, Scene, load_scene

MOST_RUNS = 200_000
"""Trials times methods."""
MOST_COMBINATIONS = 2000
MOST_METHODS = 12
MOST_PATHS = 100
MOST_SWEPT = 20
MOST_DRAWS = 200
RANGE_WORDS = {"from", "step", "steps", "num", "range"}
"""As labels of swept values, these were meant otherwise."""

Seed = Annotated[int, Field(ge=0)]


class Trial(NamedTuple):
    """One combination of the swept values with one seed, or one recording."""

    number: int
    seed: int
    """A recording's is its number."""
    labels: dict[str, Any]
    """What was swept or drawn, as results show it."""
    settings: dict[str, Any] | RecordingSettings


class Suite(Document):
    name: str = Field("", coerce_numbers_to_str=True)
    description: str = ""
    scene: dict[str, Any] | FilePath = BUILT_IN
    changes: dict[str, Any] = Field(default_factory=dict, alias="set", max_length=MOST_PATHS)
    sweep: dict[str, dict[Any, Any]] = Field(default_factory=dict, max_length=MOST_SWEPT)
    """For each path, its values by their labels."""
    random: dict[str, Draw] = Field(default_factory=dict, max_length=MOST_PATHS)
    seeds: Annotated[int, Field(ge=1)] | Annotated[tuple[Seed, ...], Field(min_length=1)] = 1
    recordings: tuple[RecordingSettings, ...] = ()
    methods: tuple[Method, ...] = Field(
        ("activeloc",), min_length=1, max_length=MOST_METHODS, validate_default=True
    )
    facing_deg: float = Field(10, ge=1, le=45)
    settle_s: float = Field(0.5, ge=0, le=60)
    timeout_s: float = Field(3600, gt=0, le=1e6)
    _path: Path
    _text: str

    @field_validator("sweep", mode="before")
    @classmethod
    def _labelled(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {path: _by_label(path, values) for path, values in given.items()}

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        paths = [*self.changes, *self.sweep, *self.random]
        if self.recordings and (paths or self.scene != BUILT_IN or self.seeds != 1):
            raise ValueError("a suite of recordings takes no scene, set, sweep, random or seeds")
        for earlier, later in combinations(paths, 2):
            if covers(later, earlier):
                raise ValueError(f"{later} would undo {earlier}: set, sweep and random act in turn")
        _require_distinct("the method", [method.name for method in self.methods])
        _require_distinct("the seed", self.seeds if isinstance(self.seeds, tuple) else ())
        if self.combinations > MOST_COMBINATIONS:
            raise ValueError(f"a sweep may have {MOST_COMBINATIONS:,} combinations at most")
        if (runs := self.trials * len(self.methods)) > MOST_RUNS:
            raise ValueError(f"trials times methods come to {runs:,}; the limit is {MOST_RUNS:,}")
        return self

    @model_validator(mode="after")
    def _hears_through_the_ears_meant(self) -> Self:
        """A scene's true_ears, out of sight in another file, would spoil a comparison of ears."""
        paths = [*self.changes, *self.sweep, *self.random]
        hidden = not (self.recordings or isinstance(self.scene, dict)) and self.base.get(
            "true_ears"
        )
        for method in self.methods if hidden else ():
            named = {name for path in (*paths, *method.changes) for name in steps_of(path)[:1]}
            if "ears" in named and "true_ears" not in named:
                raise ValueError(
                    f"the scene is heard through its true_ears, {hidden}, whatever `ears` says. "
                    "Add `set: {true_ears: null}` to hear through `ears`, or name them there"
                )
        return self

    @cached_property
    def base(self) -> dict[str, Any]:
        """The scene's plain settings."""
        return self.scene if isinstance(self.scene, dict) else load_scene(self.scene).plain()

    @property
    def path(self) -> Path:
        return self._path

    @property
    def text(self) -> str:
        """The file, as it was when loaded."""
        return self._text

    @property
    def combinations(self) -> int:
        return math.prod(map(len, self.sweep.values()))

    @property
    def trials(self) -> int:
        seeds = self.seeds if isinstance(self.seeds, int) else len(self.seeds)
        return len(self.recordings) or seeds * self.combinations

    def seed(self, number: int) -> int:
        """Trials go through every combination before the next seed."""
        index = number // self.combinations
        return index if isinstance(self.seeds, int) else self.seeds[index]

    def trial(self, number: int) -> Trial:
        """Draws depend on the seed alone, so every combination meets the same ones, unless they
        make an impossible scene, such as a talker outside the room: then they are drawn again."""
        seed = self.seed(number)
        if self.recordings:
            recording = self.recordings[number]
            return Trial(number, seed, {"recording": recording.file.name}, recording)
        labels, swept = self._swept(number)
        for attempt in count(1):
            settings = swept | {"seed": seed}
            for index, (path, distribution) in enumerate(self.random.items()):
                # A choice is never made again: that would hide a misspelt one.
                rng = np.random.default_rng([seed, index, 1 if distribution.choice else attempt])
                drawn: list[Any] = []
                settings = overridden(settings, path, distribution.draws(rng, drawn))
                labels[path] = label(drawn[0] if len(drawn) == 1 else drawn)
            try:
                validate(Scene, settings, self._path)
                break
            except InputError as error:
                if attempt == MOST_DRAWS or not self.random:
                    where = "".join(f"\nwith {path}: {labels[path]}" for path in self.sweep)
                    raise InputError(f"{error}{where}") from None
        return Trial(number, seed, labels, settings)

    def _swept(self, number: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """The labels and the settings of a trial's combination."""
        labels: dict[str, Any] = {}
        settings = {key: value for key, value in self.base.items() if setting_name(key) != "seed"}
        for path, value in self.changes.items():
            settings = overridden(settings, path, repeat(value))
        places = np.unravel_index(number % self.combinations, [*map(len, self.sweep.values()), 1])
        for (path, values), place in zip(self.sweep.items(), places, strict=False):
            labels[path], value = list(values.items())[place]
            settings = overridden(settings, path, repeat(value))
        return labels, settings


def label(value: Any) -> str | float:
    """A value as a table shows it."""
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        return value
    return "none" if value is None else json.dumps(value, default=str).replace('"', "")


def _by_label(path: str, values: Any) -> dict[Any, Any]:
    if not (values and isinstance(values, list | dict)):
        raise ValueError(f"{path} needs a [list] of values, or `label: value` pairs")
    labelled = values if isinstance(values, dict) else {}
    draws = len(labelled) == 1 and labelled.keys() <= Draw.model_fields.keys()
    if draws or RANGE_WORDS & set(map(setting_name, labelled)):
        raise ValueError(f"{path} needs each value listed. To draw from a range, put it in random")
    group = getattr(Scene.model_fields.get(setting_name(path)), "default_factory", None)
    if group and isinstance(values, dict) and isinstance(next(iter(values.values())), list):
        raise ValueError(f"join names with dots, as in {path}.{next(iter(values))}")
    pairs = list(values.items() if isinstance(values, dict) else zip(values, values, strict=True))
    _require_distinct(f"{path}:", [label(name) for name, _ in pairs])
    return {label(name): value for name, value in pairs}


def _require_distinct(kind: str, names: Iterable[Any]) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise ValueError(f"{kind} {name} is listed twice")


def load_suite(path: Path) -> Suite:
    path = path.parent.resolve() / path.name  # the same suite, from whatever folder it is run
    suite = read_settings(path, Suite)
    suite = suite.model_copy(update={"name": suite.name or path.stem})
    suite._path, suite._text = path, path.read_text("utf-8-sig", "replace")
    return suite
