"""The driver of a real head: it limits the motion, watches for faults and stops safely."""

import logging
import math
import time
from collections import deque
from contextlib import suppress
from threading import Event, Thread
from typing import NamedTuple

from activeloc.devices import HEALTHY, HeadState
from activeloc.errors import DeviceError
from activeloc.geometry import Pose
from activeloc.hardware.clock import Clock
from activeloc.hardware.motion import Motion
from activeloc.hardware.motors import Motors
from activeloc.settings.rig import HeadSettings

CYCLE_S = 0.02
"""The longest wait between commands. A new goal is sent at once."""
READ_INTERVAL_S = 0.015
FRESH_S = 0.06
"""A reading further than this from the moment asked for says nothing about it."""
LOST_S = 0.8
LOST_READS = 4
HUNG_S = 2.0
STALL_S = 0.6
ASTRAY_DEG, MISREPORTED_DEG = 8.0, 1.5
"""How far from the goal an encoder may stay, and a board that only repeats its command."""
PROGRESS_DEG = 1.0
HISTORY = 300

log = logging.getLogger(__name__)


class Sample(NamedTuple):
    monotonic_s: float
    angles_deg: list[float]
    velocities_deg_s: list[float]


class LiveHead:
    """Motors behind the limits of a rig. A thread does all the talking, so the loop never waits.

    When the head is closed, it brakes and holds. After a fault, it is sent to where it is, so
    that it stops pushing, and `read` and `move` raise DeviceError.
    """

    def __init__(self, motors: Motors, settings: HeadSettings, clock: Clock) -> None:
        self.health = HEALTHY
        self._motors, self._settings, self._clock = motors, settings, clock
        self._axes = list(settings.axes.values())
        try:
            reported_deg = self._starting_angles()
        except BaseException:
            motors.close(False)
            raise
        self._reports = reported_deg is not None
        start_deg = reported_deg or [0.0] * len(self._axes)
        self._motions = [
            Motion(axis.limits_deg, settings.speed_deg_s, settings.acceleration_deg_s2, angle_deg)
            for axis, angle_deg in zip(self._axes, start_deg, strict=True)
        ]
        first = self._sample(time.monotonic(), start_deg)
        self._commands = deque([first], HISTORY)
        self._readings = deque([first], HISTORY)
        self._progress = [(first.monotonic_s, angle_deg) for angle_deg in start_deg]
        self._failed_reads = 0
        self._goal: Pose | None = None
        self._fault: DeviceError | None = None
        self._closing = False
        self._wake = Event()
        self._thread = Thread(target=self._drive, name="head", daemon=True)
        self._thread.start()

    def read(self, time_s: float) -> HeadState:
        moment_s = self._clock.monotonic_s(time_s)
        if moment_s - self._commands[-1].monotonic_s > HUNG_S:
            self._fault = self._fault or DeviceError("the head's motors have hung")
        if self._fault:
            raise self._fault
        commanded = Pose(*_latest(self._commands, moment_s).angles_deg)
        reading = _latest(self._readings, moment_s + READ_INTERVAL_S / 2)
        age_s = moment_s - reading.monotonic_s
        if not self._motors.has_encoders or abs(age_s) > FRESH_S:
            return HeadState(None, commanded)
        pairs = zip(reading.angles_deg, reading.velocities_deg_s, strict=True)
        return HeadState(Pose(*(angle + age_s * velocity for angle, velocity in pairs)), commanded)

    def move(self, goal: Pose, time_s: float) -> None:
        if self._fault:
            raise self._fault
        self._goal = goal
        self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join(self._settings.speed_deg_s / self._settings.acceleration_deg_s2 + HUNG_S)

    def _starting_angles(self) -> list[float] | None:
        for _ in range(LOST_READS):
            if angles_deg := self._read_angles():
                return angles_deg
        if self._motors.has_encoders:
            raise DeviceError("the head's position cannot be read, so it was not moved")
        return None

    def _drive(self) -> None:
        try:
            while not self._closing or any(motion.velocity_deg_s for motion in self._motions):
                self._wake.wait(CYCLE_S)
                self._wake.clear()
                self._command()
                if time.monotonic() - self._readings[-1].monotonic_s > READ_INTERVAL_S:
                    self._measure()
        except Exception as error:
            reason = error if isinstance(error, DeviceError) else f"unplugged or broken: {error!r}"
            self.health = str(reason)
            with suppress(Exception):
                self._stop_pushing()
            self._fault = DeviceError(f"the head was stopped: {reason}")
            self._fault.__cause__ = error
        try:
            self._motors.close(self._settings.on_exit == "release" and not self._fault)
        except Exception as error:
            log.warning(f"the head's motors did not close: {error!r}")

    def _command(self) -> None:
        now_s = time.monotonic()
        elapsed_s = now_s - self._commands[-1].monotonic_s
        # A servo that does not answer may not hear either, and would leap to catch up.
        brakes = self._closing or self._failed_reads > 1
        goal = self._goal if self._goal and not brakes else (None, None)
        angles_deg = [m.advance(g, elapsed_s) for m, g in zip(self._motions, goal, strict=False)]
        self._send(angles_deg)
        self._commands.append(self._sample(now_s, angles_deg))

    def _send(self, angles_deg: list[float]) -> None:
        pairs = zip(self._axes, angles_deg, strict=True)
        self._motors.move([axis.servo_deg(angle_deg) for axis, angle_deg in pairs])

    def _measure(self) -> None:
        asked_s = time.monotonic()
        if angles_deg := self._read_angles():
            self._failed_reads = 0
            self._readings.append(self._sample((asked_s + time.monotonic()) / 2, angles_deg))
            self._require_progress(self._readings[-1])
        elif self._reports:
            self._failed_reads += 1
            silent_s = asked_s - self._readings[-1].monotonic_s
            if self._failed_reads >= LOST_READS and silent_s > LOST_S:
                raise DeviceError("its servos have stopped answering: check their power and cable")

    def _read_angles(self) -> list[float] | None:
        reply = self._motors.read()
        if reply is None or not all(map(math.isfinite, reply)):
            return None
        if len(reply) < len(self._axes):
            raise DeviceError(f"the motors' read() must give {len(self._axes)} angles, not {reply}")
        return [axis.head_deg(float(a)) for axis, a in zip(self._axes, reply, strict=False)]

    def _require_progress(self, reading: Sample) -> None:
        """A servo far from its goal must be closing in on it, however slowly it turns."""
        now_s, has_encoders = reading.monotonic_s, self._motors.has_encoders
        allowed_deg = ASTRAY_DEG if has_encoders else MISREPORTED_DEG
        for index, name in enumerate(self._settings.axes):
            angle_deg, goal_deg = reading.angles_deg[index], self._motions[index].angle_deg
            since_s, before_deg = self._progress[index]
            gained_deg = abs(goal_deg - before_deg) - abs(goal_deg - angle_deg)
            if abs(goal_deg - angle_deg) < allowed_deg or gained_deg > PROGRESS_DEG:
                self._progress[index] = now_s, angle_deg
            elif now_s - since_s > STALL_S + self._settings.delay_s:
                cause = (
                    "is it blocked, or short of power?"
                    if has_encoders
                    else "widen the range that its board allows, or narrow limits_deg"
                )
                raise DeviceError(f"{name} is at {angle_deg:.0f} deg, not {goal_deg:.0f}: {cause}")

    def _stop_pushing(self) -> None:
        reading = self._readings[-1]
        if time.monotonic() - reading.monotonic_s < FRESH_S and self._motors.has_encoders:
            self._send(reading.angles_deg)

    def _sample(self, monotonic_s: float, angles_deg: list[float]) -> Sample:
        return Sample(monotonic_s, angles_deg, [motion.velocity_deg_s for motion in self._motions])


def _latest(samples: deque[Sample], moment_s: float) -> Sample:
    """The last sample taken by that moment, or else the oldest."""
    snapshot = samples.copy()
    return next((s for s in reversed(snapshot) if s.monotonic_s <= moment_s), snapshot[0])
