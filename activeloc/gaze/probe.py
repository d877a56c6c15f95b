"""Which turn best tells two directions apart."""

import math

import numpy as np

from activeloc.arrays import Floats

_TELLING_DEG = 6.0  # directions whose cues differ by this angle are soon told apart
_UNSETTLED_DEG = 150.0  # staying in doubt is as bad as this much detour


def best_probe(
    pans_deg: Floats, now_deg: float, azimuths_deg: Floats, facing_deg: Floats, shares: Floats
) -> float:
    """Of `pans_deg`, the one from which two azimuths sound most unlike, for the least detour.

    `facing_deg` is the pan that the head would go on to for each, and `shares` their probabilities.
    """
    onward_deg = shares @ np.abs(facing_deg[:, None] - pans_deg)
    first, second = np.sin(np.radians(azimuths_deg[:, None] - pans_deg))
    unsettled = np.exp(-0.5 * ((first - second) / math.radians(_TELLING_DEG)) ** 2)
    # Of turns with no detour the longest is best, as the head then need not stop on its way.
    cost = 0.9 * np.abs(pans_deg - now_deg) + onward_deg + _UNSETTLED_DEG * unsettled
    return float(pans_deg[cost.argmin()])
