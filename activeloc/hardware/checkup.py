"""Finds what is wired, mounted or set the wrong way round, with the help of one talker."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from activeloc.arrays import Image
from activeloc.devices import Camera, Frame, Head, Microphone
from activeloc.ears import Ears
from activeloc.geometry import Pose, angles_deg, wrap
from activeloc.hardware.head import ASTRAY_DEG
from activeloc.hardware.wiring import Wiring
from activeloc.settings.rig import Rig

TALKER_DEG = 45.0
"""Where the talker stands, to the left of the head at rest."""
PAN_DEG, TILT_DEG = 20.0, 6.0
"""How far the head turns to each side of its rest."""
SETTLE_S = 0.6
ENOUGH_VOICE_S = 1.5
OFF_DEG = 35.0
"""How far from that place the talker may be heard."""


class Finding(NamedTuple):
    passed: bool | None
    """None if it could not be tested."""
    message: str


class Checkup:
    def __init__(
        self, rig: Rig, ears: Ears, microphone: Microphone, head: Head | None, camera: Camera | None
    ) -> None:
        self._rig, self._ears = rig, ears
        self._microphone, self._head, self._camera = microphone, head, camera
        self._localizer = rig.localizer(ears, microphone.sample_rate)
        self._wiring = Wiring(ears, microphone.sample_rate, rig.microphone.channels, window_s=60)
        self._image: Image | None = None
        axes = rig.head.axes.values() if rig.head else []
        sweeps = [
            _sweep(a.limits_deg, deg) for a, deg in zip(axes, (PAN_DEG, TILT_DEG), strict=False)
        ]
        self._pans_deg, self._tilts_deg = [*sweeps, (0.0, 0.0), (0.0, 0.0)][:2]
        self.rest = Pose(sum(self._pans_deg) / 2, sum(self._tilts_deg) / 2)

    def findings(self, patience_s: float) -> Iterator[Finding]:
        """`patience_s` is how long to wait for a voice at each pose."""
        heard = []
        for pan_deg in dict.fromkeys(self._pans_deg):
            self.go(Pose(pan_deg, self.rest.tilt_deg))
            heard.append(self._listen(patience_s))
        faults = self._wiring.faults()
        yield from (Finding(False, fault.message) for fault in faults)
        if not faults:
            yield Finding(True, "each channel is alive, distinct, in phase and not clipping")
        if not any(fault.fatal for fault in faults):
            yield from self._directions(heard)
        if self._tilts_deg[0] < self._tilts_deg[1]:
            yield self._tilt()
        self.go(self.rest)

    def _directions(self, heard_deg: list[float]) -> Iterator[Finding]:
        if any(map(math.isnan, heard_deg)):
            yield Finding(False, "no voice was heard, so left and right are untested: talk louder")
            return
        middle_deg = float(np.angle(np.exp(1j * np.radians(heard_deg)).sum(), deg=True))
        where = f"you were heard at {middle_deg:.0f} degrees"
        is_pair, is_clear = self._ears.channels == 2, abs(abs(middle_deg) - TALKER_DEG) < OFF_DEG
        if not is_clear or (middle_deg < 0 and not is_pair):
            doubt = (
                "check the ears' size and each microphone's polarity"
                if is_pair
                else "the channels are out of order, which `activeloc calibrate array` mends"
            )
            yield Finding(False, f"{where}. If you did stand at {TALKER_DEG:.0f}, {doubt}")
            return
        if middle_deg > 0:
            yield Finding(True, f"the channels are in order: {where}")
        else:
            remedy = f"set microphone.channels: {self._rig.channels(self._ears)[::-1]}"
            yield Finding(False, f"the channels are swapped ({where}): {remedy}")
        if len(heard_deg) == 2:
            yield self._pan(wrap(heard_deg[0] - heard_deg[1]) * math.copysign(1, middle_deg))

    def _pan(self, heard_turn_deg: float) -> Finding:
        turn_deg = self._pans_deg[1] - self._pans_deg[0]
        if abs(heard_turn_deg) < turn_deg / 4:
            return Finding(
                False,
                f"the sound hardly moved when the head turned {turn_deg:.0f} degrees: check the "
                "servo's power and id, and that the microphones turn with the head",
            )
        return self._way_round("pan", "left", heard_turn_deg > 0)

    def _tilt(self) -> Finding:
        images = []
        for tilt_deg in self._tilts_deg:
            self.go(Pose(self.rest.pan_deg, tilt_deg))
            images.append(self._image)
        rise_deg = self._rise_deg(*images)
        if abs(rise_deg) > (self._tilts_deg[1] - self._tilts_deg[0]) / 4:
            return self._way_round("tilt", "up", rise_deg > 0)
        return Finding(None, f"the head looked down, then up. If not, {self._reversal('tilt')}")

    def _rise_deg(self, before: Image | None, after: Image | None) -> float:
        """How far the camera was raised between two pictures; 0 if they do not show it."""
        if before is None or after is None or not self._rig.camera:
            return 0.0
        import cv2

        size = before.shape[1], before.shape[0]
        window = cv2.createHanningWindow(size, cv2.CV_64F)
        shift_px, match = cv2.phaseCorrelate(before.mean(axis=2), after.mean(axis=2), window)
        lens, middle = self._rig.camera.lens(), np.divide(size, 2)
        _, (was_deg, is_deg) = angles_deg(lens.points_m([middle, middle + shift_px], size, 100))
        return float(was_deg - is_deg) if match > 0.05 else 0.0

    def _way_round(self, axis: str, positive: str, is_right: bool) -> Finding:
        if is_right:
            return Finding(True, f"a positive {axis} turns the head {positive}")
        return Finding(False, f"the {axis} servo is reversed: {self._reversal(axis)}")

    def _reversal(self, axis: str) -> str:
        assert self._rig.head
        return f"set head.{axis}.reversed: {str(not self._rig.head.axes[axis].reversed).lower()}"

    def go(self, goal: Pose) -> None:
        """Turn the head, and wait until it has come to rest."""
        if not self._head:
            return
        arrived_s = math.inf
        self._image = None
        while (block := self._microphone.read()) and block.time_s < arrived_s + SETTLE_S:
            self._head.move(goal, block.time_s)
            state = self._head.read(block.time_s)
            pose = state.measured or state.commanded or goal
            if np.abs(np.subtract(pose, goal)).max() <= ASTRAY_DEG:  # or the driver stops it
                arrived_s = min(arrived_s, block.time_s)
            if self._camera and isinstance(seen := self._camera.read(block.time_s), Frame):
                self._image = seen.image

    def _listen(self, patience_s: float) -> float:
        """The voice's azimuth from the head, taken to be in front if the ears cannot tell."""
        self._localizer.reset()
        start_s, voice_s, bearings = math.inf, 0.0, []
        while voice_s < ENOUGH_VOICE_S and (block := self._microphone.read()):
            if block.time_s > (start_s := min(start_s, block.time_s)) + patience_s:
                break
            self._wiring.add(block.samples)
            if (estimate := self._localizer.update(block.samples)).active:
                voice_s += len(block.samples) / self._microphone.sample_rate
                bearings.append(np.exp(1j * np.radians(estimate.azimuth_deg)))
        if voice_s < ENOUGH_VOICE_S / 3:
            return math.nan
        ahead, left = np.real(bearings), np.imag(bearings)
        if self._localizer.front_back_ambiguous:
            ahead = np.abs(ahead)
        return math.degrees(math.atan2(np.median(left), np.median(ahead)))


def _sweep(limits_deg: tuple[float, float], reach_deg: float) -> tuple[float, float]:
    """Two angles within the limits, as near as can be to `reach_deg` on each side of zero."""
    low, high = limits_deg
    first = max(low, min(-reach_deg, high - 2 * reach_deg))
    return first, min(first + 2 * reach_deg, high)
