"""Turns toward the talker, or to find out where they are."""

import math
from collections.abc import Mapping

import numpy as np

from activeloc.errors import InputError, require_between
from activeloc.estimate import Estimate
from activeloc.gaze.floor import Floor
from activeloc.gaze.glance import Glances
from activeloc.gaze.places import importance_map, same_place
from activeloc.gaze.probe import best_probe
from activeloc.geometry import Pose, wrap
from activeloc.inference.grid import rivals

_FLICK_DEG = 5.0  # an error that is corrected at once
_DRIFT_DEG, _DRIFT_S = 1.5, 0.5  # and one that is corrected when it lasts
_DOUBT = 0.15  # the share of the belief at which a second direction is worth ruling out
_PROBE_S = 0.5  # the time to listen at the end of a probe
_PAUSE_S, _NUDGE_DEG = 0.2, 4.0
_TRAVEL_COST = 0.05  # degrees of error that are worth accepting to save a degree of travel


class Gaze:
    """Faces the talker, holds still in silence, and turns to find out when in doubt.

    `confidence` is the belief that a direction, or a pair of them, needs before the head turns:
    lower is quicker, higher is surer. `importance` maps azimuths to how much a talker there
    matters, from 0 (ignore) upward; elsewhere it is 1.
    """

    def __init__(
        self,
        pan_limits_deg: tuple[float, float] = (-90, 90),
        tilt_limits_deg: tuple[float, float] = (-30, 30),
        *,
        confidence: float = 0.6,
        importance: Mapping[float, float] | None = None,
    ) -> None:
        self._pan_limits = _limits("pan_limits_deg", pan_limits_deg, 360)
        self._tilt_limits = _limits("tilt_limits_deg", tilt_limits_deg, 90)
        require_between("confidence", confidence, 0, 0.99)
        self._confidence, self._importance = confidence, importance_map(importance or {})
        self._goal: Pose | None = None
        self._is_following = True
        self._doubt_deg: tuple[float, ...] = ()
        self._likelier_deg = self._drift_deg = self._heard_s = self._probed_s = 0.0
        self._floor, self._glances = Floor(self._importance), Glances(self._tilt_limits)
        rivals(self._importance, 0.0)  # loads the compiled code before a robot's loop needs it

    def look_at(self, pan_deg: float, tilt_deg: float = 0.0) -> None:
        """Look there, as far as the limits allow, until `follow` is called."""
        require_between("pan_deg", pan_deg, -360, 360)
        require_between("tilt_deg", tilt_deg, -90, 90)
        self._goal, self._is_following = self._within_limits(pan_deg, tilt_deg), False

    def hold(self) -> None:
        """Stop where the head is, until `follow` is called."""
        self._goal, self._is_following = None, False

    def follow(self) -> None:
        """Go back to following talkers."""
        self._is_following, self._doubt_deg = True, ()

    def update(self, estimate: Estimate) -> Pose:
        """Where the head should go. Its driver limits speed and acceleration."""
        goal = self._goal or self._within_limits(estimate.pan_deg, estimate.tilt_deg)
        if self._is_following and estimate.active:
            silent_s, self._heard_s = abs(estimate.time_s - self._heard_s), estimate.time_s
            if (pan_deg := self._choose_pan(estimate, goal.pan_deg, silent_s)) is not None:
                goal = self._within_limits(pan_deg, self._choose_tilt(estimate, goal.tilt_deg))
        elif self._is_following and self._doubt_deg:
            # The voice has ended with a doubt still open, and the head would stay facing nobody.
            goal = goal._replace(pan_deg=self._settle(self._likelier_deg, goal.pan_deg, 0.0))
        self._goal = goal
        return goal

    def _choose_pan(self, estimate: Estimate, goal_deg: float, silent_s: float) -> float | None:
        """None when no direction that matters is likely enough to turn to."""
        if holder := self._floor.holder(estimate):
            return self._settle(holder.azimuth_deg, goal_deg, silent_s)
        weighted = estimate.posterior * self._importance
        best_deg, best, other_deg, other = rivals(weighted, estimate.azimuth_deg)
        if best + other <= self._confidence:
            return None
        if same_place(best_deg, estimate.azimuth_deg):
            best_deg = estimate.azimuth_deg  # it is finer than the grid
        doubt = other / (best + other)
        if doubt > _DOUBT:
            self._likelier_deg = best_deg
            return self._probe((best_deg, other_deg), doubt, goal_deg, estimate)
        pan_deg = self._settle(best_deg, goal_deg, silent_s)
        resumes_unseen = silent_s > _PAUSE_S and estimate.common_cause < 0.5
        if resumes_unseen and pan_deg == goal_deg and same_place(other_deg, goal_deg + 180):
            # Someone right behind sounds just like the one in front, until the head moves a little.
            return pan_deg - math.copysign(_NUDGE_DEG, pan_deg - sum(self._pan_limits) / 2)
        return pan_deg

    def _choose_tilt(self, estimate: Estimate, goal_deg: float) -> float:
        if (glance_deg := self._glances.tilt_deg(estimate, goal_deg)) is not None:
            return glance_deg
        is_off = abs(estimate.elevation_deg - goal_deg) > max(
            estimate.elevation_spread_deg, _DRIFT_DEG
        )
        return estimate.elevation_deg if is_off else goal_deg

    def _settle(self, azimuth_deg: float, goal_deg: float, elapsed_s: float) -> float:
        """The pan that faces an azimuth, unless the present goal is near enough."""
        was_probing, self._doubt_deg = self._doubt_deg, ()
        pan_deg = self._facing(azimuth_deg, goal_deg)
        self._drift_deg += min(elapsed_s / _DRIFT_S, 0.25) * (pan_deg - goal_deg - self._drift_deg)
        if was_probing or abs(pan_deg - goal_deg) > _FLICK_DEG or abs(self._drift_deg) > _DRIFT_DEG:
            self._drift_deg = 0.0
            return pan_deg
        return goal_deg

    def _facing(self, azimuth_deg: float, from_deg: float) -> float:
        """The nearest pan to an azimuth. One right behind does not swing it between the limits."""

        def cost(pan_deg: float) -> float:
            return abs(wrap(pan_deg - azimuth_deg)) + _TRAVEL_COST * abs(pan_deg - from_deg)

        right, left = self._pan_limits
        return min((min(max(azimuth_deg + turn, right), left) for turn in (0, -360, 360)), key=cost)

    def _probe(
        self, pair_deg: tuple[float, float], doubt: float, goal_deg: float, estimate: Estimate
    ) -> float:
        """A turn that settles which of two directions is right. It stands until it has failed."""
        if abs(estimate.pan_deg - goal_deg) > _FLICK_DEG:
            self._probed_s = estimate.time_s
        is_news = not all(any(same_place(new, old) for old in self._doubt_deg) for new in pair_deg)
        if not is_news and abs(estimate.time_s - self._probed_s) < _PROBE_S:
            return goal_deg
        self._doubt_deg, self._probed_s, now_deg = pair_deg, estimate.time_s, estimate.pan_deg
        facing_deg = np.array([self._facing(azimuth_deg, now_deg) for azimuth_deg in pair_deg])
        pans_deg, shares = np.linspace(*self._pan_limits, 181), np.array([1 - doubt, doubt])
        return best_probe(pans_deg, now_deg, np.array(pair_deg), facing_deg, shares)

    def _within_limits(self, pan_deg: float, tilt_deg: float) -> Pose:
        (right, left), (down, up) = self._pan_limits, self._tilt_limits
        return Pose(min(max(float(pan_deg), right), left), min(max(float(tilt_deg), down), up))


def _limits(name: str, limits_deg: tuple[float, float], most_deg: float) -> tuple[float, float]:
    if len(limits_deg) != 2 or not -most_deg <= limits_deg[0] <= limits_deg[1] <= most_deg:
        raise InputError(f"{name} must be (lowest, highest), within ±{most_deg}, not {limits_deg}")
    return float(limits_deg[0]), float(limits_deg[1])
