"""Where things are in a scene, and the routes that they walk."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from activeloc.arrays import Floats
from activeloc.geometry import angles_deg, unit_vectors
from activeloc.settings.models import Settings

LONGEST_S = 86_400.0
NEAREST_M = 0.3
"""Head models are those of distant sources."""
USUAL_DISTANCE_M = 1.5
STEPS_PER_LEG = 180

Time = Annotated[float, Field(ge=0, le=LONGEST_S)]
Metres = Annotated[float, Field(ge=-1000, le=1000)]
Point = tuple[Metres, Metres, Metres]


class Place(Settings):
    """A place as seen from the head, or as a point of the room."""

    azimuth_deg: float | None = Field(None, ge=-720, le=720)
    elevation_deg: float | None = Field(None, ge=-89, le=89)
    distance_m: float | None = Field(None, ge=NEAREST_M, le=100)
    position_m: Point | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.position_m and any(value is not None for value in self._polar):
            raise ValueError("give position_m, or azimuth_deg, elevation_deg and distance_m")
        return self

    @property
    def placed(self) -> bool:
        return any(value is not None for value in (*self._polar, self.position_m))

    @property
    def _polar(self) -> tuple[float | None, float | None, float | None]:
        return self.azimuth_deg, self.elevation_deg, self.distance_m

    def polar(self, head_m: Floats, before: Floats) -> Floats:
        """Azimuth, elevation and distance. What is not given stays as it was `before`."""
        if self.position_m:
            offset_m = self.position_m - head_m
            return np.array([*angles_deg(offset_m), np.linalg.norm(offset_m)])
        given = np.array(self._polar, float)
        return np.where(np.isnan(given), before, given)


class Waypoint(Place):
    time_s: Time


class Route:
    """Offsets from the head over time: straight to a point, and in an arc to a direction."""

    def __init__(self, start: Place, walk: tuple[Waypoint, ...], head_m: Floats) -> None:
        here = start.polar(head_m, np.array([0, 0, USUAL_DISTANCE_M]))
        times_s, offsets_m = [np.zeros(1)], [_offsets_m(here[None])]
        for waypoint in walk:
            there = waypoint.polar(head_m, here)
            times_s.append(np.linspace(times_s[-1][-1], waypoint.time_s, STEPS_PER_LEG))
            if waypoint.position_m:
                offsets_m.append(np.linspace(_offsets_m(here), _offsets_m(there), STEPS_PER_LEG))
            else:
                offsets_m.append(_offsets_m(np.linspace(here, there, STEPS_PER_LEG)))
            here = there
        self._times_s = np.concatenate(times_s)
        self.offsets_m: Floats = np.asfortranarray(np.concatenate(offsets_m))

    def at(self, time_s: float) -> Floats:
        return np.array([np.interp(time_s, self._times_s, axis) for axis in self.offsets_m.T])


def _offsets_m(polar: Floats) -> Floats:
    return unit_vectors(polar[..., 0], polar[..., 1]) * polar[..., 2:]


def inside(points_m: Floats, corners_m: Floats, height_m: float) -> bool:
    """Whether every point (..., 3) is in the room, a centimetre clear of its surfaces."""
    spokes = corners_m @ [1, 1j] - points_m @ np.array([[1], [1j], [0]])
    following = np.roll(spokes, -1, axis=-1)
    turns = np.angle(following * spokes.conj()).sum(axis=-1) / (2 * np.pi)
    walls = following - spokes
    nearest = spokes + walls * np.clip(-(spokes / walls).real, 0, 1)
    clear = np.abs(nearest).min() >= 0.01
    heights_m = points_m[..., 2]
    between = heights_m.min() >= 0.01 and heights_m.max() <= height_m - 0.01
    return bool(clear and between and np.all(np.abs(turns) > 0.5))


def walls_cross(corners_m: Floats) -> bool:
    """Whether any two walls of a floor plan cut through each other."""
    starts = corners_m @ [1, 1j]
    walls = np.roll(starts, -1) - starts
    sides = ((starts - starts[:, None]) * walls[:, None].conj()).imag
    straddles = sides * np.roll(sides, -1, axis=1) < -1e-9
    return bool(np.any(straddles & straddles.T))
