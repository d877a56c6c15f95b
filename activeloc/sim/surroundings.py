"""The `room` of a scene: a box, a floor plan, or measured responses."""

import math
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from activeloc.arrays import Floats
from activeloc.settings.models import FilePath, Settings, setting_name, suggest
from activeloc.sim.places import Metres, walls_cross

if TYPE_CHECKING:
    from activeloc.sim.room import Room

LONGEST_RT60_S = 10.0
LARGEST_M = 100.0
LEAST_RT60_S_PER_M, LEAST_RT60_S_PER_M3 = 0.01, 1e-5
"""Of a large room's diagonal and volume. A quicker decay would be over before the echoes came."""
LARGE_DIAGONAL_M = 12.0
USUAL_SIZE_M = (6.0, 5.0, 3.0)
USUAL_RT60_S = 0.4

Length = Annotated[float, Field(ge=1, le=LARGEST_M)]
Rt60 = Annotated[float, Field(ge=0, le=LONGEST_RT60_S)]
Share = Annotated[float, Field(gt=0, le=1)]


def _looked_up(material: Any) -> Any:
    """A named material's absorption in the octaves from 125 Hz to 8 kHz."""
    if not isinstance(material, str):
        return material
    from pyroomacoustics.parameters import materials_absorption_table as table

    name, entries = setting_name(material), {setting_name(key): table[key] for key in table}
    if name not in entries:
        raise ValueError(f"{material!r} is not a material. {suggest(name, list(entries))}")
    entry = entries[name]
    octaves = np.interp(125 * 2 ** np.arange(7), entry["center_freqs"], entry["coeffs"])
    return octaves.clip(0.001, 1).tolist()


Material = Annotated[
    Share | Annotated[tuple[Share, ...], Field(min_length=7, max_length=7)],
    BeforeValidator(_looked_up),
]


class Materials(Settings):
    """Each is a name from pyroomacoustics, an absorption, or one for each octave."""

    walls: Material
    floor: Material
    ceiling: Material


class RoomSettings(Settings):
    size_m: tuple[Length, Length, Length] | None = None
    corners_m: tuple[tuple[Metres, Metres], ...] | None = Field(None, min_length=3, max_length=24)
    height_m: Length | None = None
    rt60_s: Rt60 | Annotated[tuple[Rt60, ...], Field(min_length=7, max_length=7)] | None = None
    materials: Materials | None = None
    measured: FilePath | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = {name for name, value in self if value is not None}
        if self.measured and len(given) > 1:
            raise ValueError("a measured room takes no size, floor plan, rt60_s or materials")
        if self.size_m and given & {"corners_m", "height_m"}:
            raise ValueError("give size_m, or corners_m and height_m")
        if {"rt60_s", "materials"} <= given:
            raise ValueError("give rt60_s or materials: the one follows from the other")
        return self

    @model_validator(mode="after")
    def _possible(self) -> Self:
        corners_m, _ = self.shape()
        if not 1 <= np.ptp(corners_m, axis=0).min() <= np.ptp(corners_m, axis=0).max() <= LARGEST_M:
            raise ValueError(f"a floor plan must be between 1 and {LARGEST_M:g} m across")
        if len(np.unique(corners_m, axis=0)) < len(corners_m) or walls_cross(corners_m):
            raise ValueError("the walls cross: list each corner once, in order round the room")
        if self.materials and (rt60_s := self.room().rt60_s.max()) > LONGEST_RT60_S:
            raise ValueError(
                f"these materials ring for {rt60_s:.0f} s, and the limit is {LONGEST_RT60_S:g}"
            )
        return self

    @model_validator(mode="after")
    def _can_decay_as_asked(self) -> Self:
        corners_m, height_m = self.shape()
        size_m = [*np.ptp(corners_m, axis=0), height_m]
        diagonal_m, box_m3 = math.hypot(*size_m), math.prod(size_m)
        least_s = round(max(LEAST_RT60_S_PER_M * diagonal_m, LEAST_RT60_S_PER_M3 * box_m3), 2)
        too_short = 0 < np.median(self._asked_s) < least_s
        if too_short and diagonal_m > LARGE_DIAGONAL_M and not self.materials:
            raise ValueError(
                f"a room this large needs an rt60_s of at least {least_s:g}, or 0 for no echoes"
            )
        return self

    @property
    def _asked_s(self) -> float | tuple[float, ...]:
        return USUAL_RT60_S if self.rt60_s is None else self.rt60_s

    def shape(self) -> tuple[Floats, float]:
        """The floor plan's corners, and the height. A measured room is drawn as the usual box."""
        x, y, height_m = self.size_m or USUAL_SIZE_M
        corners_m = np.array(self.corners_m or [[0, 0], [x, 0], [x, y], [0, y]], float)
        closed = np.array_equal(corners_m[0], corners_m[-1])
        return corners_m[:-1] if closed else corners_m, self.height_m or height_m

    def room(self) -> Room:
        from activeloc.sim.room import Room

        if self.materials:
            return Room(*self.shape(), [np.broadcast_to(one, 7) for _, one in self.materials])
        return Room.with_rt60(*self.shape(), self._asked_s)
