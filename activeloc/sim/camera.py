"""A scene's camera: its settings, its timing, and a fast kind that draws no picture."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from activeloc.arrays import Floats
from activeloc.devices import Camera, Frame
from activeloc.geometry import Pose
from activeloc.settings.lens import LensSettings
from activeloc.settings.models import FilePath
from activeloc.sighting import FACE_WIDTH_M, MOST_FACES, CameraModel, Face, Sighting

if TYPE_CHECKING:
    from activeloc.sim.actors import Actor
    from activeloc.sim.scene import TalkerSettings

Talkers = Sequence["Actor[TalkerSettings]"]

# The fast camera imitates what `Vision` reports of real faces.
HALF_CLEAR_PX = 14
HALF_CLEAR_BLUR = 0.15
"""In face widths, as are the three below."""
MOUTH_JITTER = 0.02
JAW = 0.03
LIP_NOISE = 0.001
SURELY_FOUND = 0.3
"""The clarity below which faces begin to be missed for it."""
LOOKS = (48, 0.15, 0.04)
"""The size of an appearance, and each number's spread between people and between pictures."""


class CameraSettings(LensSettings):
    """The field of view and mounting are what the localizer is told."""

    kind: Literal["fast", "drawn"] = "fast"
    true_lens: LensSettings | None = None
    """Whatever of them is not so in truth."""
    width: int = Field(640, ge=32, le=1920)
    height: int = Field(480, ge=32, le=1920)
    rate_hz: float = Field(15, ge=0.5, le=60)
    latency_s: float = Field(0.05, ge=0, le=2)
    """From taking a picture to delivering it."""
    clock_offset_s: float = Field(0, ge=-0.5, le=0.5)
    """Added to each picture's time stamp."""
    exposure_s: float = Field(0.01, ge=0, le=0.2)
    blur_deg: float = Field(0, ge=0, le=10)
    miss_rate: float = Field(0.05, ge=0, le=1)
    false_faces_per_s: float = Field(0.2, ge=0, le=30)
    """This and the misses are the fast camera's. The drawn one has its detector's own."""
    face_model: FilePath | None = None

    def open(
        self, talkers: Talkers, true_pose: Callable[[float], Pose], rng: np.random.Generator
    ) -> Camera:
        if self.kind == "fast":
            return FastCamera(self, talkers, true_pose, rng)
        from activeloc.sim.camera_drawn import DrawnCamera

        return DrawnCamera(self, talkers, true_pose, rng)


class SimulatedCamera(ABC):
    def __init__(
        self,
        settings: CameraSettings,
        talkers: Talkers,
        true_pose: Callable[[float], Pose],
        rng: np.random.Generator,
    ) -> None:
        self._settings, self._talkers, self._true_pose, self._rng = (
            settings,
            talkers,
            true_pose,
            rng,
        )
        self._size = (settings.width, settings.height)
        self._told: CameraModel = settings.lens()
        errors = settings.true_lens.model_dump(exclude_unset=True) if settings.true_lens else {}
        self._lens = replace(self._told, **errors)
        self._taken = -1
        self._prepare()

    def read(self, time_s: float) -> Frame | Sighting | None:
        settings = self._settings
        newest = math.floor((time_s - settings.latency_s - settings.exposure_s) * settings.rate_hz)
        if newest <= self._taken:
            return None
        self._taken = newest
        opened_s = newest / settings.rate_hz
        opened, taken, closed = (
            self._true_pose(opened_s + part * settings.exposure_s).axes() for part in (0, 0.5, 1)
        )
        far_m = 100 * self._lens.axes[:, 0]
        smear_px = np.nan_to_num(self._pixels(opened @ far_m, closed)[0] - np.divide(self._size, 2))
        taken_s = opened_s + settings.exposure_s / 2
        return self._take(taken_s, taken_s + settings.clock_offset_s, taken, smear_px)

    def close(self) -> None:
        self._talkers = ()

    def _pixels(self, offsets_m: Floats, head_axes: Floats) -> tuple[Floats, Floats]:
        return self._lens.project(offsets_m @ head_axes, self._size)

    @property
    def _blur_px(self) -> float:
        return math.radians(self._settings.blur_deg) * self._lens.focal_px(self._size)

    @abstractmethod
    def _prepare(self) -> None:
        """Make what stays the same for the whole scene."""

    @abstractmethod
    def _take(
        self, time_s: float, stamp_s: float, head_axes: Floats, smear_px: Floats
    ) -> Frame | Sighting:
        """One picture, during which the head's motion moved the scene by `smear_px`."""


class FastCamera(SimulatedCamera):
    """Reports each talker's face as a detector would, faults and all."""

    def _prepare(self) -> None:
        self._looks = self._rng.normal(0, LOOKS[1], (len(self._talkers), LOOKS[0]))
        self._ids = count()
        self._tracks: dict[int, int] = {}

    def _take(self, time_s: float, stamp_s: float, head_axes: Floats, smear_px: Floats) -> Sighting:
        rng, faces, followed, self._tracks = self._rng, [], self._tracks, {}
        blur_px = math.hypot(*smear_px, self._blur_px)
        for index, talker in enumerate(self._talkers):
            mouth, depth_m = self._pixels(talker.offset_m(time_s), head_axes)
            if not ((mouth >= 0) & (mouth < self._size)).all():
                continue
            width_px = FACE_WIDTH_M * self._lens.focal_px(self._size) / float(depth_m)
            clarity = 1 / (1 + (HALF_CLEAR_PX**2 + (blur_px / HALF_CLEAR_BLUR) ** 2) / width_px**2)
            if rng.random() < (1 - self._settings.miss_rate) * min(1, clarity / SURELY_FOUND):
                track = self._tracks[index] = followed.get(index, next(self._ids))
                noise = 1 / math.sqrt(clarity)
                mouth += rng.normal(0, MOUTH_JITTER * width_px * noise, 2)
                opening = self._opening(talker, time_s) + rng.normal(0, LIP_NOISE * noise)
                looks = rng.normal(self._looks[index], LOOKS[2] * noise)
                faces.append(_face(track, mouth, width_px, opening, clarity, looks))
        for _ in range(rng.poisson(self._settings.false_faces_per_s / self._settings.rate_hz)):
            place, looks = rng.uniform(0, self._size), rng.normal(0, LOOKS[1], LOOKS[0])
            faces.append(_face(next(self._ids), place, rng.uniform(15, 60), 0, 0.5, looks))
        faces.sort(key=lambda face: -face.box[2])
        return Sighting(tuple(faces[:MOST_FACES]), self._told, self._size, stamp_s)

    def _opening(self, talker: Actor[TalkerSettings], time_s: float) -> float:
        """Half of a real mouth's motion has nothing to do with loudness."""
        if talker.settings.mouth_covered or not talker.speaking(time_s):
            return 0.0
        return JAW * (math.sqrt(talker.loudness(time_s)) + self._rng.normal(0, 0.25))


def _face(
    track: int, mouth: Floats, width_px: float, opening: float, clarity: float, looks: Floats
) -> Face:
    column, row = mouth.tolist()
    box = (column - width_px / 2, row - width_px, width_px, 1.4 * width_px)
    return Face(track, box, (column, row), opening, clarity, tuple(looks.round(3).tolist()))
