"""From sound, poses and pictures to estimates."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, get_args

import numpy as np
from numpy.typing import ArrayLike

from activeloc.arrays import Floats, Image, Integers, Samples
from activeloc.ears import Ears
from activeloc.errors import InputError, require_between
from activeloc.estimate import Estimate
from activeloc.geometry import Pose, wrap
from activeloc.hearing.heads import HeadModel
from activeloc.hearing.likelihood import Cue, Hearing
from activeloc.hearing.reliability import ListenFor
from activeloc.inference.belief import Belief
from activeloc.inference.clock import Clock
from activeloc.inference.filter import Filter, ToWorld
from activeloc.inference.fusion import Fusion, SeenFace
from activeloc.inference.grid import AZIMUTHS_DEG, Bearing, blur, reported
from activeloc.inference.pairing import VoiceFacePairs
from activeloc.inference.pose import Axis, Motor, Signal, last
from activeloc.inference.prior import Prior, PriorName, make_prior
from activeloc.sighting import Sighting

if TYPE_CHECKING:
    from activeloc.vision import Vision

_ECHO_S = 0.4  # the robot's own voice lingers in the room


class Learner(Protocol):
    """Improves the head model while the localizer runs."""

    def start(self, model: HeadModel, pairs: Integers, frequencies_hz: Floats) -> None: ...

    def hear(
        self,
        time_s: float,
        evidence: Floats,
        pose: Pose,
        talker: Estimate,
        faces: tuple[SeenFace, ...],
    ) -> HeadModel | None:
        """Take one step's weighted cues. Return a model when there is a better one."""


class _Conclusion(NamedTuple):
    """What follows from the last step and the last picture, in the world's frame."""

    posterior: Floats
    bearing: Bearing
    spread_deg: float
    common_cause: float
    empty_view: bool | None


class Localizer:
    """A recursive belief about where the talker is. It opens no device and starts no thread."""

    def __init__(
        self,
        ears: Ears,
        sample_rate: float,
        *,
        vision: "Vision | None" = None,  # noqa: UP037, or inspect.signature would fail
        listen_for: ListenFor = "speech",
        motor: Motor | None = None,
        prior: PriorName | ArrayLike = "uniform",
        cues: Collection[Cue] = ("itd", "ild"),
        learner: Learner | None = None,
        pairs: VoiceFacePairs | None = None,
    ) -> None:
        require_between("sample_rate", sample_rate, 8_000, 192_000)
        if listen_for not in get_args(ListenFor):
            raise InputError(f"listen_for must be speech or any, not {listen_for!r}")
        if not set(cues) <= set(get_args(Cue)):
            raise InputError(f"cues must be a list of itd and ild, not {cues!r}")
        self.ears, self.sample_rate, self.vision = ears, sample_rate, vision
        self._channels, self._motor, self._prior = ears.channels, motor or Motor(), prior
        self.hearing = Hearing(ears.model, sample_rate, listen_for, cues)
        frequencies_hz = self.hearing.framer.frequencies_hz
        self._formants = (frequencies_hz > 500) & (frequencies_hz < 2500)  # these follow the jaw

        # The first step loads the compiled code. Here it cannot delay a robot's loop.
        self.learner, self._pairs = None, None
        self._begin()
        self.update(np.zeros((2 * self.hearing.framer.step, self._channels)))
        self.learner, self._pairs = learner, pairs
        self._begin()
        if learner:
            learner.start(ears.model, self.hearing.templates.pairs, frequencies_hz)

    def _begin(self) -> None:
        self._pan, self._tilt, self._heading = (
            Axis(self._motor, self.sample_rate) for _ in range(3)
        )
        self._clock, self._deaf_until = Clock(self.sample_rate), 0
        self.reset()

    def reset(self) -> None:
        """Forget the belief, the talkers and the faces. The clock and the pose go on."""
        self.hearing.reset()
        belief, is_measured = self._new_belief(make_prior(self._prior)), self.ears.model.measured
        self._filter = Filter(self.hearing, belief, self._new_to_world(), is_measured)
        self._fusion = self._new_fusion()
        self._has_seen = self.vision is not None
        self._conclusion: _Conclusion | None = None
        self._clock.release()

    # The three stages that another model of perception may replace.

    def _new_belief(self, prior: Prior) -> Belief:
        return Belief(prior)

    def _new_to_world(self) -> ToWorld:
        return blur

    def _new_fusion(self) -> Fusion:
        return Fusion(self._pairs)

    @property
    def front_back_ambiguous(self) -> bool:
        """The microphones lie on one line, so a still head hears a talker and a mirror image."""
        positions_m = self.ears.model.positions_m
        return bool(np.linalg.matrix_rank(positions_m[:, :2] - positions_m[0, :2], tol=2e-3) < 2)

    def update(
        self,
        block: Samples,
        *,
        pan_deg: ArrayLike | None = None,
        tilt_deg: ArrayLike | None = None,
        commanded_pan_deg: ArrayLike | None = None,
        commanded_tilt_deg: ArrayLike | None = None,
        heading_deg: ArrayLike | None = None,
        self_speaking: ArrayLike = False,
        time_s: ArrayLike | None = None,
    ) -> Estimate:
        """Hear a block of (samples, channels), of any length.

        Each keyword is a value at the block's last sample, or an array with one for each sample.
        """
        block = self._checked(block)
        count = len(block)
        pan = _signal("pan_deg", pan_deg, count)
        tilt = _signal("tilt_deg", tilt_deg, count)
        heading = _signal("heading_deg", heading_deg, count)
        pan_goal = _signal("commanded_pan_deg", commanded_pan_deg, count)
        tilt_goal = _signal("commanded_tilt_deg", commanded_tilt_deg, count)
        own_voice = _signal(
            "self_speaking", None if self_speaking is False else self_speaking, count
        )
        framer = self.hearing.framer
        if lost := self._clock.advance(count, last(_signal("time_s", time_s, count))):
            framer.restart()
            self._wait(lost / framer.step)

        first, done = self._clock.sample - count, 0
        self._pan.receive(pan, pan_goal, first, count)
        self._tilt.receive(tilt, tilt_goal, first, count)
        self._heading.receive(heading, None, first, count)
        while done < count:
            start, done = done, min(done + framer.missing, count)
            if own_voice is not None:
                self._note_own_voice(np.broadcast_to(own_voice, count)[start:done], first + start)
            if (audio := framer.push(block[start:done])) is not None:
                self._step(audio, first + done)
        return self._estimate(self._clock.now_s)

    def see(self, seen: Image | Sighting, time_s: float | None = None) -> Sighting:
        """Take a picture, or what `Vision.detect` found in one. By default it is from just now."""
        if time_s is None:
            time_s = seen.time_s if isinstance(seen, Sighting) else None
        taken_s = self._clock.now_s if time_s is None else time_s
        if not isinstance(seen, Sighting):
            if self.vision is None:
                raise InputError("this Localizer has no camera: give it vision=Vision(fov_deg=...)")
            seen = self.vision.detect(seen, taken_s)
        self._fusion.see(seen, taken_s, self._pose_at(self._clock.sample_at(taken_s)))
        self._has_seen, self._conclusion = True, None
        return seen

    def _checked(self, block: Samples) -> Samples:
        block = np.asarray(block)
        if block.ndim != 2 or block.shape[1] != self._channels:
            raise InputError(
                f"these ears need audio of shape (samples, {self._channels}), one column for each "
                f"of their channels, not {block.shape}"
            )
        if block.dtype.kind not in "fiu":
            raise InputError(f"audio must be float or integer PCM, not {block.dtype}")
        return block

    def _note_own_voice(self, flags: Floats, first: int) -> None:
        if len(loud := np.flatnonzero(flags)):
            self._deaf_until = first + int(loud[-1] + _ECHO_S * self.sample_rate)

    def _pose_at(self, sample: float) -> Pose:
        """In the world's frame."""
        return Pose(self._pan.at(sample) + self._heading.at(sample), self._tilt.at(sample))

    def _wait(self, steps: float) -> None:
        self._filter.belief.wait(steps)
        self._conclusion = None

    def _step(self, audio: Floats, end: int) -> None:
        for axis in self._pan, self._tilt, self._heading:
            axis.step(end)
        framer = self.hearing.framer
        if end - framer.step < self._deaf_until:
            self._wait(1)
            return
        heard, middle = self.hearing.step(audio), end - (framer.step + framer.hop) / 2
        pose, time_s = self._pose_at(middle), self._clock.time_at(middle)
        self._filter.step(heard, pose, self._pan.variance + self._heading.variance, time_s)
        self._conclusion = None
        if self._has_seen:
            loudness = math.sqrt(heard.spectrum[self._formants].sum())
            self._fusion.hear(time_s, loudness, self._filter.belief.speaking, heard.power)
        if self.learner:
            talker, faces = self._estimate(self._clock.time_at(end)), self._fusion.faces
            if model := self.learner.hear(time_s, heard.evidence, pose, talker, faces):
                self.hearing.use(model)

    def _conclude(self, time_s: float) -> _Conclusion:
        belief, pan_deg = self._filter.belief, self._pan.angle_deg + self._heading.angle_deg
        bearing, common_cause, empty_view = self._filter.bearing(pan_deg), 0.0, None
        direction, error_deg = belief.direction, self._filter.lasting_error_deg
        if self._has_seen:
            heard, prior = blur(direction, 0.0, error_deg), belief.prior.density
            fused, bearing, common_cause = self._fusion.fuse(heard, prior, bearing, time_s)
            direction, error_deg = np.asarray(fused, np.float32), 0.0
            empty_view = self._fusion.is_empty(Pose(pan_deg, self._tilt.angle_deg), time_s)
        posterior, spread_deg = reported(direction, error_deg, bearing.azimuth_deg)
        return _Conclusion(posterior, bearing, spread_deg, common_cause, empty_view)

    def _estimate(self, time_s: float) -> Estimate:
        self._conclusion = self._conclusion or self._conclude(time_s)
        posterior, bearing, spread_deg, common_cause, empty_view = self._conclusion
        if heading_deg := self._heading.latest_deg:
            posterior = np.interp(AZIMUTHS_DEG + heading_deg, AZIMUTHS_DEG, posterior, period=360)
        posterior.flags.writeable = False
        return Estimate(
            time_s=time_s,
            active=self._filter.belief.speaking > 0.5,
            azimuth_deg=wrap(bearing.azimuth_deg - heading_deg),
            spread_deg=spread_deg,
            elevation_deg=bearing.elevation_deg,
            elevation_spread_deg=bearing.elevation_spread_deg,
            common_cause=common_cause,
            pan_deg=self._pan.latest_deg,
            tilt_deg=self._tilt.latest_deg,
            talkers=self._filter.talkers.recent(time_s, heading_deg),
            grid_deg=AZIMUTHS_DEG,
            posterior=posterior,
            empty_view=empty_view,
        )


def _signal(name: str, value: Any, count: int) -> Signal:
    if value is None or (type(value) is float and math.isfinite(value)):
        return value
    values = np.asarray(value)
    if values.dtype.kind not in "fiub" or not np.isfinite(values).all():
        raise InputError(f"{name} must be a finite number; leave it out when there is no reading")
    if values.ndim == 0:
        return float(values)
    if values.shape != (count,):
        raise InputError(f"{name} must be one value, or {count} (one a sample), not {values.shape}")
    return values if count else None
