"""Directions and poses: x forward, y left, z up; azimuth to the left, elevation upward."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from activeloc.arrays import Floats

SPEED_OF_SOUND_M_S = 343.0


class Pose(NamedTuple):
    """Where a head points: it pans about the vertical, then tilts about its own ear axis."""

    pan_deg: float = 0.0
    tilt_deg: float = 0.0

    def axes(self) -> Floats:
        """The head's forward, left and up as columns: `world @ axes` is in the head's frame."""
        pan, tilt = self
        return unit_vectors([pan, pan + 90, pan], [tilt, 0, tilt + 90]).T


def wrap[Angle: (float, Floats)](angle_deg: Angle) -> Angle:
    """The same angle in [-180, 180)."""
    return (angle_deg + 180) % 360 % 360 - 180  # a tiny negative number modulo 360 rounds to 360


def unit_vectors(azimuth_deg: ArrayLike, elevation_deg: ArrayLike = 0.0) -> Floats:
    """Directions as (..., 3)."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg))
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)


def angles_deg(vectors: Floats) -> tuple[Floats, Floats]:
    """The azimuth and elevation of vectors (..., 3) of any length."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))
