"""The auditory map adapts while the robot runs, as a young owl's does.

Two teachers say where a voice really was: a face whose lips move with it, and a turn that has
brought it to the centre, where no error of size matters. A Kalman filter takes each lesson:

    heard - true = tan(true) * (error of log size) - (error of turn)
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from activeloc.arrays import Floats, Integers
from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.estimate import Estimate
from activeloc.geometry import Pose, angles_deg, unit_vectors, wrap
from activeloc.hearing.heads import HeadModel
from activeloc.hearing.learned import Adapted
from activeloc.hearing.templates import expected_cues

if TYPE_CHECKING:
    from activeloc.inference.fusion import SeenFace

BOUNDS = np.array([math.log(1.6), 20.0])
"""The most that the log of the size, and the turn in degrees, can ever change."""
DOUBT = np.array([0.2, 5.0])
DRIFT = np.array([0.004, 0.15])
"""Their standard deviations at first, and what each lesson's time adds to them."""
LESSON_DEG = 2.0
SURE_LIPS = 1.5
STILL_DEG = 1.0
"""In one step. The pose of a head that moves faster is not known well enough."""
GLIMPSE_STEPS, ONSET_STEPS = 12, 5
LEAST_TURN_DEG, CENTRE_DEG, WIDEST_DEG = 12.0, 12.0, 65.0
LONGEST_TURN_S = 2.5
LEAST_CONTRAST = 4.0
_OFFSETS_DEG = np.arange(-36.0, 37, 2)


class _Glimpse(NamedTuple):
    """What a still head heard."""

    time_s: float
    pose: Pose
    evidence: Floats

    @classmethod
    def joined(cls, steps: Sequence[_Glimpse]) -> _Glimpse:
        return steps[len(steps) // 2]._replace(evidence=np.sum([s.evidence for s in steps], axis=0))


class Adaptation:
    """Give one to `Localizer(learner=...)`. It saves nothing: call `adaptation.ears.save(path)`."""

    def __init__(self) -> None:
        self._base: HeadModel | None = None
        self.reset()

    def start(self, model: HeadModel, pairs: Integers, frequencies_hz: Floats) -> None:
        self._base, self._pairs, self._frequencies_hz = model, pairs, frequencies_hz
        # An array that is not a line hears the same azimuths whatever its size.
        self._sized = np.ptp(model.positions_m[:, 0]) < 0.4 * np.ptp(model.positions_m[:, 1])
        self.reset()

    def reset(self) -> None:
        """Go back to the ears as they were given."""
        self.lessons = 0
        self._change, self._covariance = np.zeros(2), np.diag(DOUBT**2)
        self._is_new = True
        self._pose = Pose(math.nan, math.nan)
        self._recent: deque[_Glimpse] = deque(maxlen=ONSET_STEPS)
        self._voiced: list[_Glimpse] = []
        self._before: _Glimpse | None = None

    @property
    def size(self) -> float:
        """How many times larger the head is than it was said to be."""
        return math.exp(self._change[0])

    @property
    def turn_deg(self) -> float:
        """How far to the left the ears face, as the camera has it."""
        return float(self._change[1])

    @property
    def ears(self) -> Ears:
        if self._base is None:
            raise InputError("this Adaptation has no ears yet: give it to a Localizer as learner=")
        return Ears(Adapted(self._base, self.size, self.turn_deg))

    def hear(
        self,
        time_s: float,
        evidence: Floats,
        pose: Pose,
        talker: Estimate,
        faces: Sequence[SeenFace],
    ) -> HeadModel | None:
        moved_deg = math.hypot(wrap(pose[0] - self._pose[0]), pose[1] - self._pose[1])
        self._pose, step = pose, _Glimpse(time_s, pose, evidence)
        if moved_deg < STILL_DEG:
            self._recent.append(step)
            self._voiced = [*self._voiced, step] if talker.active else []
        elif self._recent:
            if len(self._recent) == ONSET_STEPS:
                self._before = _Glimpse.joined(self._recent)
            self._recent.clear()
            self._voiced = []
        if len(self._voiced) == GLIMPSE_STEPS:
            glimpse, self._voiced = _Glimpse.joined(self._voiced), []
            self._learn_from_turn(glimpse, talker.elevation_deg)
            self._learn_from_face(glimpse, faces)
        is_new, self._is_new = self._is_new, False
        return self.ears.model if is_new else None

    def _learn_from_face(self, glimpse: _Glimpse, faces: Sequence[SeenFace]) -> None:
        sure = [face for face in faces if face.lips > SURE_LIPS and face.seen_s > glimpse.time_s]
        if len(sure) == 1:
            azimuth_deg, miss_deg = self._miss(glimpse, sure[0].azimuth_deg, sure[0].elevation_deg)
            self._learn(miss_deg, [self._leverage(azimuth_deg), -1])

    def _learn_from_turn(self, after: _Glimpse, elevation_deg: float) -> None:
        before, self._before = self._before, None
        if before is None or after.time_s > before.time_s + LONGEST_TURN_S:
            return
        off_centre_deg = self._miss(after, after.pose.pan_deg, elevation_deg)[1]
        if abs(off_centre_deg) < CENTRE_DEG:
            source_deg = after.pose.pan_deg + off_centre_deg
            azimuth_deg, miss_deg = self._miss(before, source_deg, elevation_deg)
            if abs(azimuth_deg) > LEAST_TURN_DEG:
                leverage = self._leverage(azimuth_deg) - self._leverage(off_centre_deg)
                self._learn(miss_deg, [leverage, 0])

    def _miss(
        self, glimpse: _Glimpse, azimuth_deg: float, elevation_deg: float
    ) -> tuple[float, float]:
        """A source's azimuth from the head, and how far left of that it sounds; NaN if unclear."""
        around = unit_vectors(azimuth_deg + _OFFSETS_DEG, elevation_deg) @ glimpse.pose.axes()
        expected = expected_cues(
            self.ears.model.response(around, self._frequencies_hz), self._pairs
        )
        scores = np.tensordot(expected, glimpse.evidence, 3)
        from_head_deg = float(angles_deg(around[len(around) // 2])[0])
        beside = self._sized and abs(abs(from_head_deg) - 90) < 90 - WIDEST_DEG
        peak = int(scores.argmax())
        if beside or peak in (0, len(scores) - 1) or np.ptp(scores) < LEAST_CONTRAST:
            return from_head_deg, math.nan
        left, top, right = scores[peak - 1 : peak + 2]
        return from_head_deg, float(_OFFSETS_DEG[peak] + (left - right) / (left - 2 * top + right))

    def _leverage(self, azimuth_deg: float) -> float:
        return math.degrees(math.tan(math.radians(azimuth_deg))) if self._sized else 0.0

    def _learn(self, miss_deg: float, slopes: list[float]) -> None:
        if math.isnan(miss_deg):
            return
        self._covariance += np.diag(DRIFT**2 * (self._covariance.diagonal() < DOUBT**2))
        shared = self._covariance @ slopes
        variance = shared @ slopes + LESSON_DEG**2 + (0.04 * slopes[0]) ** 2
        # As in Huber's loss, a miss beyond 1.5 standard deviations pulls no harder.
        variance = max(variance, abs(miss_deg) * math.sqrt(variance) / 1.5)
        self._change = np.clip(self._change + shared * miss_deg / variance, -BOUNDS, BOUNDS)
        self._covariance -= np.outer(shared, shared) / variance
        self.lessons += 1
        self._is_new = True
