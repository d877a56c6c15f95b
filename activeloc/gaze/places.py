"""Which directions are one place, and how much each matters."""

from collections.abc import Mapping

import numpy as np

from activeloc.arrays import Floats
from activeloc.errors import require_between
from activeloc.geometry import wrap
from activeloc.inference.grid import AZIMUTHS_DEG

SAME_DEG = 15.0


def same_place(this_deg: float, that_deg: float) -> bool:
    return abs(wrap(this_deg - that_deg)) < SAME_DEG


def importance_map(places: Mapping[float, float]) -> Floats:
    """A weight for each azimuth of the grid."""
    weights = np.ones(len(AZIMUTHS_DEG))
    for azimuth_deg, weight in places.items():
        require_between("an azimuth in importance", azimuth_deg, -360, 360)
        require_between("importance", weight, 0, 100)
        weights[np.abs(wrap(AZIMUTHS_DEG - azimuth_deg)) <= SAME_DEG] = weight
    return weights
