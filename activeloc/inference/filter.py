"""Joins the head's pose to what it heard, and keeps the beliefs that follow from it."""

import math
from collections.abc import Callable

from activeloc.arrays import Floats, Integers
from activeloc.compiled import compiled
from activeloc.geometry import Pose
from activeloc.hearing.likelihood import Heard, Hearing
from activeloc.hearing.rings import look_up, ring_places
from activeloc.inference.belief import Belief, likelihood_ratio
from activeloc.inference.distractors import Distractors
from activeloc.inference.grid import DIRECTIONS, ROWS, Bearing, bearing
from activeloc.inference.pose import ENCODER_DEG
from activeloc.inference.talkers import Talkers

_MODEL_DEG = {True: 1.2, False: 2.4}  # the lasting error of a measured head, and of a stand-in
_TILT_STEP_DEG = 1.0

ToWorld = Callable[[Floats, float, float], Floats]
"""Turns a likelihood from the head's frame, given the pan and its spread in degrees."""


@compiled
def _ratio(rings: Floats, places: Integers, trust: float) -> Floats:
    return likelihood_ratio(look_up(rings, places), trust)


class Filter:
    """All by ear, in the world's frame."""

    def __init__(
        self, hearing: Hearing, belief: Belief, to_world: ToWorld, is_measured: bool
    ) -> None:
        self._hearing, self._model_deg = hearing, _MODEL_DEG[is_measured]
        self.belief, self.talkers = belief, Talkers()
        self._distractors, self._to_world = Distractors(), to_world
        self._pan_variance = 0.0
        self._tilt(0.0)

    def _tilt(self, tilt_deg: float) -> None:
        self._tilt_deg = tilt_deg
        directions = DIRECTIONS @ Pose(0, tilt_deg).axes()
        self._places = ring_places(self._hearing.templates.planes, directions)
        self._level_places = ring_places(self._hearing.templates.planes, directions[ROWS // 2])

    def step(self, heard: Heard, pose: Pose, pan_variance: float, time_s: float) -> None:
        if abs(pose.tilt_deg - self._tilt_deg) > _TILT_STEP_DEG:
            self._tilt(pose.tilt_deg)
        self._pan_variance = pan_variance
        ratio = _ratio(heard.rings, self._places, heard.verdict.trust)
        ratio = self._to_world(ratio, pose.pan_deg, math.sqrt(pan_variance))
        self._distractors.discount(heard, ratio)
        self.belief.update(heard.verdict, ratio)
        if self._distractors.are_alone(self.belief.speaking):
            self._distractors.learn(heard, look_up(heard.rings, self._level_places), pose.pan_deg)
        self.talkers.update(ratio, heard.verdict.trust, self.belief, pose.pan_deg, time_s)

    def bearing(self, facing_deg: float) -> Bearing:
        return bearing(self.belief.direction, facing_deg)

    @property
    def lasting_error_deg(self) -> float:
        """That of the head model and the pose, which no evidence removes."""
        return math.sqrt(self._model_deg**2 + min(self._pan_variance, 9 * ENCODER_DEG**2))
