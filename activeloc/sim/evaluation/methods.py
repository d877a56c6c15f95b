"""The methods that a suite compares, and the small protocol that a user's own follows."""

import inspect
import math
from annotationlib import Format
from collections.abc import Callable
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, RootModel, ValidationInfo, field_validator, model_validator

from activeloc.arrays import Floats, Image, Samples
from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.estimate import Estimate, Talker
from activeloc.geometry import wrap
from activeloc.inference.grid import AZIMUTHS_DEG
from activeloc.inference.pose import Axis, Motor
from activeloc.loop import Listener
from activeloc.settings.classes import class_name, load_class
from activeloc.settings.models import Settings, setting_name, suggest, validate
from activeloc.settings.tuning import Tuning
from activeloc.sighting import Sighting
from activeloc.sim.evaluation.overrides import overridden

VARIANTS: dict[str, dict[str, Any]] = {
    "activeloc": {},
    "itd-only": {"tuning.cues": ["itd"]},
    "ild-only": {"tuning.cues": ["ild"]},
    "ears-only": {"camera": None},
    "eyes-only": {"tuning.cues": []},
    "still": {"head.motion": "still"},
}
"""The product, with something switched off."""
BASELINES = {
    "srp": "activeloc.sim.evaluation.baselines:Srp",
    "normmusic": "activeloc.sim.evaluation.baselines:NormMusic",
}
NEURAL = {
    "poisson": "activeloc.neural.methods:Poisson",
    "gain-field": "activeloc.neural.methods:GainField",
    "owl": "activeloc.neural.methods:Owl",
    "colliculus": "activeloc.neural.methods:Colliculus",
    "som": "activeloc.neural.methods:Som",
}
NAMED = BASELINES | NEURAL
POINTER_DEG = 3.0
"""A guess with no posterior steers the gaze as a belief of this spread would."""


class Guess(NamedTuple):
    """An azimuth in the base frame, and perhaps probabilities spaced evenly from -180 degrees."""

    azimuth_deg: float
    active: bool = True
    posterior: ArrayLike | None = None


class Finder(Protocol):
    """A method, made as `Finder(ears, sample_rate, **options)`. `see` is optional."""

    def update(self, block: Samples, /, *args: Any, **pose: Any) -> Estimate | Guess | float | None:
        """Take a block, and any of `Localizer.update`'s keywords. None: nobody is speaking."""


class _Numbers(RootModel[dict[str, float]]):
    """The options of a built-in method."""


class Replayed(Settings):
    """What a method can change of a recording."""

    tuning: Tuning
    camera: bool | None = True


class Method(Settings):
    name: str = Field(min_length=1, max_length=60, coerce_numbers_to_str=True)
    use: str = ""
    """A built-in method or a class. By default, the name."""
    options: dict[str, Any] = Field(default_factory=dict)
    changes: dict[str, Any] = Field(default_factory=dict, alias="set")
    """Settings of the scene, by dotted path."""

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        given = {"use": given} if isinstance(given, str) else given
        if isinstance(given, dict) and "name" not in map(setting_name, given) and "use" in given:
            return {"name": str(given["use"]).rpartition(":")[2].strip()} | given
        return given

    @field_validator("use")
    @classmethod
    def _beside_the_suite(cls, use: str, info: ValidationInfo) -> str:
        return class_name(use, info) if ":" in use else use

    @model_validator(mode="after")
    def _known(self) -> Method:
        known = [*VARIANTS, *NAMED]
        if ":" not in self.use and self.kind not in known:
            hint = f"{suggest(self.kind, known)}\nOr name a class, as in my_file.py:MyMethod"
            raise ValueError(f"{self.use or self.name!r} is not a method. {hint}")
        if self.options and self.kind in VARIANTS:
            raise ValueError("activeloc takes no options: write `set: {tuning.NAME: VALUE}`")
        return self

    @property
    def kind(self) -> str:
        use = self.use or self.name
        return use if ":" in self.use else use.strip().lower().replace("_", "-")

    def applied(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A scene's plain settings, as this method meets them."""
        for path, value in (VARIANTS.get(self.kind, {}) | self.changes).items():
            settings = overridden(settings, path, repeat(value))
        return settings

    def for_recording(self, tuning: Tuning, origin: Path) -> Replayed:
        settings = self.applied({"tuning": tuning.model_dump()})
        if other := settings.keys() - Replayed.model_fields.keys():
            raise InputError(f"the method {self.name} cannot change a recording's {min(other)}")
        return validate(Replayed, settings, origin)

    def check(self) -> None:
        """Refuse a class that is not there, or options that it cannot take."""
        if self.kind in NAMED:
            try:
                self.start(Ears.pair(0.15), 16_000, Tuning(), None)
            except (TypeError, InputError) as error:
                raise InputError(f"the options of {self.name}: {error}") from None
        elif self.kind not in VARIANTS:
            self.load()

    def start(self, ears: Ears, sample_rate: int, tuning: Tuning, motor: Motor | None) -> Listener:
        if self.kind in VARIANTS:
            return tuning.localizer(ears, sample_rate, motor=motor)
        make = self.load()
        options: dict[str, Any] = {}
        own = validate(_Numbers, self.options).root if self.kind in NAMED else self.options
        if self.kind in NEURAL:
            options = tuning.model_dump(include={"listen_for", "cues", "prior"}) | {"motor": motor}
        elif "motor" in _signature(make).parameters:
            options = {"motor": motor}
        return Adapter(make(ears, sample_rate, **options | own), sample_rate, motor)

    def load(self) -> Callable[..., Finder]:
        """The class of a method that is not the product, if it takes these options."""
        make = load_class(NAMED.get(self.kind, self.kind))
        try:
            _signature(make).bind_partial("ears", "sample_rate", **self.options)
        except TypeError as error:
            raise InputError(f"{self.name}(ears, sample_rate, **options): {error}") from None
        return make


def _signature(function: Callable[..., object]) -> inspect.Signature:
    """A user's annotations may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


class Adapter:
    """Fills a method's answers out to estimates, so that it steers the same gaze in the same loop.

    One that asks for `pan_deg` and no commands always gets it: if need be, from the motor's model.
    """

    def __init__(self, finder: Finder, sample_rate: int, motor: Motor | None) -> None:
        self.states_uncertainty = False
        self._finder, self._named = finder, _signature(finder.update).parameters
        self._takes_all = any(one.kind is one.VAR_KEYWORD for one in self._named.values())
        self._pan, self._sample = Axis(motor or Motor(), sample_rate), 0
        self._azimuth_deg = 0.0

    def update(self, block: Samples, /, **pose: Any) -> Estimate:
        self._pan.receive(
            pose.get("pan_deg"), pose.get("commanded_pan_deg"), self._sample, len(block)
        )
        self._sample += len(block)
        self._pan.step(self._sample)
        pan_deg = self._pan.latest_deg
        if "pan_deg" in self._named and "commanded_pan_deg" not in self._named:
            pose["pan_deg"] = pan_deg
        taken = {key: pose[key] for key in pose if self._takes_all or key in self._named}
        answer = self._finder.update(block, **taken)
        if isinstance(answer, Estimate):
            self.states_uncertainty = True
            return answer
        if not isinstance(answer, Guess):
            answer = Guess(self._azimuth_deg, False) if answer is None else Guess(float(answer))
        return self._filled(
            answer, pose["time_s"], pan_deg, float(np.ravel(pose.get("tilt_deg", 0))[-1])
        )

    def see(self, seen: Image | Sighting, /, time_s: float | None = None) -> Sighting | None:
        if see := getattr(self._finder, "see", None):
            see(seen, time_s=time_s)
        return seen if isinstance(seen, Sighting) else None

    def _filled(self, guess: Guess, time_s: float, pan_deg: float, tilt_deg: float) -> Estimate:
        if not math.isfinite(guess.azimuth_deg):
            raise ValueError(f"the method's azimuth is {guess.azimuth_deg}: for none, return None")
        self._azimuth_deg = azimuth_deg = wrap(float(guess.azimuth_deg))
        self.states_uncertainty = guess.posterior is not None
        offsets_deg = wrap(AZIMUTHS_DEG - azimuth_deg)
        if guess.posterior is None:
            posterior = np.exp(-0.5 * (offsets_deg / POINTER_DEG) ** 2)
        else:
            posterior = _regridded(np.asarray(guess.posterior, float))
        posterior /= posterior.sum()
        return Estimate(
            time_s=time_s,
            active=bool(guess.active),
            azimuth_deg=azimuth_deg,
            spread_deg=math.sqrt(posterior @ offsets_deg**2),
            elevation_deg=tilt_deg,
            elevation_spread_deg=math.inf,
            common_cause=0.0,
            pan_deg=pan_deg,
            tilt_deg=tilt_deg,
            talkers=(Talker(0, azimuth_deg, time_s, time_s),) if guess.active else (),
            grid_deg=AZIMUTHS_DEG,
            posterior=posterior,
        )


def _regridded(posterior: Floats) -> Floats:
    """The mass that falls in each of the product's cells."""
    if posterior.ndim != 1 or not (np.all(posterior >= 0) and 0 < posterior.sum() < math.inf):
        raise ValueError("a posterior must be one row of probabilities")
    cells, ours = len(posterior), len(AZIMUTHS_DEG)
    their_edges = (np.arange(-cells, 2 * cells + 1) - 0.5) / cells
    below = np.r_[0, np.cumsum(np.tile(posterior, 3))]
    return np.diff(np.interp((np.arange(ours + 1) - 0.5) / ours, their_edges, below))
