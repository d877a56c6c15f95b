"""Who keeps the head's attention while several speak at once."""

import math
from itertools import combinations

import numpy as np

from activeloc.arrays import Floats
from activeloc.estimate import Estimate, Talker
from activeloc.gaze.places import same_place
from activeloc.geometry import wrap
from activeloc.inference.grid import AZIMUTHS_DEG

_PAUSE_S = 0.8  # a talker who is interrupted keeps the floor through a pause this long
_SHARE = 0.12  # if they do this much of the talking
_OVERLAP_S, _LEAD_S = 0.15, 3.0  # the shortest overlap that is no echo, and how long one counts


class Floor:
    """The belief goes to and fro between overlapping voices, and the head must not."""

    def __init__(self, importance: Floats) -> None:
        self._importance = importance
        self._led_s: dict[int, float] = {}  # when each was last heard with the belief on them

    def holder(self, estimate: Estimate) -> Talker | None:
        """In overlapping speech: of those who matter most, the one that the head is nearest to."""
        self._led_s = {
            one.id: one.heard_s
            if same_place(one.azimuth_deg, estimate.azimuth_deg)
            else self._led_s.get(one.id, -math.inf)
            for one in estimate.talkers
        }
        if len(estimate.talkers) < 2 or not self._overlap(estimate):
            return None

        def precedence(one: Talker) -> tuple[float, float]:
            importance = self._importance[np.abs(AZIMUTHS_DEG - one.azimuth_deg).argmin()]
            return importance, -abs(wrap(one.azimuth_deg - estimate.pan_deg))

        holder = max(estimate.talkers, key=precedence)
        goes_on = holder.share > _SHARE and estimate.time_s - holder.heard_s < _PAUSE_S
        return holder if goes_on and precedence(holder)[0] else None

    def _overlap(self, estimate: Estimate) -> bool:
        """After another began, one was heard and had the belief. A faint trace is not enough,
        and nor is a belief that lingers."""
        return any(
            self._led_s[one.id] > max(other.began_s + _OVERLAP_S, estimate.time_s - _LEAD_S)
            for one, other in combinations(sorted(estimate.talkers, key=lambda one: one.began_s), 2)
        )
