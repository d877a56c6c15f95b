"""Looks up and down for a talker who is heard but not seen, since two ears hardly tell height."""

from dataclasses import dataclass

from activeloc.estimate import Estimate
from activeloc.gaze.places import SAME_DEG, same_place

GLANCES_DEG = (0.0, 30.0, -30.0)
ARRIVED_DEG = 5.0
HEARD_WELL_DEG = 8.0
"""With less spread than this, the elevation by ear is the first place to look."""
MEMORY_S = 60.0


@dataclass
class _Place:
    azimuth_deg: float
    heard_s: float
    tilts_deg: list[float]
    """Where to look now, where next, and last of all where to rest."""


class Glances:
    """Each place is searched once, so the head does not keep nodding at a loudspeaker."""

    def __init__(self, tilt_limits_deg: tuple[float, float]) -> None:
        self._limits_deg = tilt_limits_deg
        self._places: list[_Place] = []

    def tilt_deg(self, estimate: Estimate, goal_deg: float) -> float | None:
        """Where to look for the talker. None with no camera, or when the talker is seen."""
        if estimate.empty_view is None:
            return None
        place = self._place(estimate, goal_deg)
        if estimate.common_cause > 0.5:
            place.tilts_deg = self._plan(estimate.elevation_deg, 0.0)
            return None
        is_faced = same_place(estimate.azimuth_deg, estimate.pan_deg)
        arrived = is_faced and abs(estimate.tilt_deg - place.tilts_deg[0]) < ARRIVED_DEG
        if arrived and estimate.empty_view and len(place.tilts_deg) > 1:
            del place.tilts_deg[0]
        return place.tilts_deg[0]

    def _place(self, estimate: Estimate, goal_deg: float) -> _Place:
        azimuth_deg, time_s = estimate.azimuth_deg, estimate.time_s
        self._places = [one for one in self._places if abs(time_s - one.heard_s) < MEMORY_S]
        for place in self._places:
            if same_place(place.azimuth_deg, azimuth_deg):
                place.azimuth_deg, place.heard_s = azimuth_deg, time_s
                return place
        heard_well = estimate.elevation_spread_deg < HEARD_WELL_DEG
        ends_deg = (estimate.elevation_deg,) * 2 if heard_well else (goal_deg, 0.0)
        self._places.append(_Place(azimuth_deg, time_s, self._plan(*ends_deg)))
        return self._places[-1]

    def _plan(self, first_deg: float, rest_deg: float) -> list[float]:
        low, high = self._limits_deg
        first_deg, *others_deg, rest_deg = (
            min(max(tilt_deg, low), high) for tilt_deg in (first_deg, *GLANCES_DEG, rest_deg)
        )
        return [first_deg, *(t for t in others_deg if abs(t - first_deg) >= SAME_DEG), rest_deg]
