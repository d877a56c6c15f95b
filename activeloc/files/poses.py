"""A log of where the head pointed."""

import logging
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from activeloc.arrays import Floats
from activeloc.devices import HeadState
from activeloc.errors import InputError
from activeloc.files.table import Table
from activeloc.geometry import Pose, wrap

COLUMNS = (
    "time_s",
    "pan_deg",
    "tilt_deg",
    "commanded_pan_deg",
    "commanded_tilt_deg",
    "heading_deg",
    "self_speaking",
)
SLACK_S = 0.5
"""How much of the sound, at either end, a log may leave uncovered."""

log = logging.getLogger(__name__)


def head_state(row: Mapping[str, float]) -> HeadState:
    """The state in a row that holds only what is known."""

    def pose(kind: str) -> Pose | None:
        pan_deg = row.get(f"{kind}pan_deg")
        return None if pan_deg is None else Pose(pan_deg, row.get(f"{kind}tilt_deg", 0.0))

    return HeadState(
        pose(""), pose("commanded_"), row.get("heading_deg"), bool(row.get("self_speaking"))
    )


def state_row(time_s: float, state: HeadState) -> list[float | None]:
    """The values of `COLUMNS`."""
    poses = (*(state.measured or (None, None)), *(state.commanded or (None, None)))
    return [time_s, *poses, state.heading_deg, int(state.self_speaking)]


def require_start_fits(log_path: Path | None, start_s: float | None) -> None:
    if start_s is not None and not (log_path and math.isfinite(start_s)):
        raise InputError("--pose-start is a number of seconds, and goes with --pose")


class PoseLog:
    """A pose file as a head: readings are interpolated, and commands hold until the next.

    The log must cover the sound's `duration_s`, if that is given. `start_s` is the log's time at
    the first sample; it defaults to 0, or to the first row where the times are absolute.
    """

    def __init__(self, path: Path, duration_s: float | None = None, start_s: float | None = None):
        self.path = path
        columns = Table(path, COLUMNS).columns()
        times_s = columns.pop("time_s")
        if start_s is None:
            start_s = self._start_s(times_s, duration_s)
        self._tracks = {
            name: self._track(name, times_s[known] - start_s, values[known])
            for name, values in columns.items()
            if (known := ~np.isnan(values)).any()
        }
        pans = [track for name, track in self._tracks.items() if "pan" in name or "heading" in name]
        if not pans:
            raise InputError(f"{path} has no values under pan_deg")
        if duration_s is not None:
            self._require_cover(pans[0][0], duration_s)
        self.speaks = "self_speaking" in self._tracks and self._tracks["self_speaking"][1].any()
        """The robot's own loudspeaker is on at some time."""

    def _start_s(self, times_s: Floats, duration_s: float | None) -> float:
        span_s = times_s[-1] - times_s[0]
        absolute = times_s[0] > (duration_s or 1e6)
        if duration_s and (span_s > duration_s + 1 if absolute else span_s > 500 * duration_s):
            raise InputError(
                f"{self.path} runs for {span_s:g} s from {times_s[0]:.3f} s, but the sound lasts "
                f"{duration_s:.1f} s. Check that the times are seconds, and give the log's time "
                "at the first sample with --pose-start"
            )
        if absolute:
            log.warning(
                f"{self.path} has absolute times: its first row is taken as the first sample"
            )
        return float(times_s[0]) if absolute else 0.0

    def _track(self, name: str, times_s: Floats, values: Floats) -> tuple[Floats, Floats]:
        if name.endswith(("pan_deg", "tilt_deg")) and abs(values[0]) > 360:
            raise InputError(
                f"{self.path}: {name} begins at {values[0]:g}, which is over a full turn. If that "
                "is a servo's own count, convert it to degrees from straight ahead"
            )
        if "tilt" in name:
            values = wrap(values)
            if np.abs(values).max() > 90:
                raise InputError(f"{self.path}: {name} must be between -90 and 90")
        elif name in ("pan_deg", "heading_deg"):
            steps = np.abs(np.diff(values))
            if (unclear := (steps > 180) & (steps < 270) & (np.diff(times_s) > SLACK_S)).any():
                raise InputError(
                    f"{self.path}: after {times_s[unclear.argmax()]:g} s, {name} could have turned "
                    "either way round. Add a row from the middle of that turn"
                )
            values = np.unwrap(values, period=360) - 360 * ((values[0] + 180) // 360)
        elif name == "commanded_pan_deg" and values.min() >= 0:
            # Goals from -150 to 150 mean a long turn; from 10 to 350, a short one.
            values = np.unwrap(values, 270, period=360) - 360 * (values[0] > 180)
        return times_s, values

    def _require_cover(self, times_s: Floats, duration_s: float) -> None:
        steps_s = np.diff(times_s)
        usual_s = float(np.median(steps_s)) if len(steps_s) else 0.0
        slack_s = min(max(SLACK_S, 1.01 * usual_s), duration_s / 4)
        if times_s[0] > slack_s or times_s[-1] < duration_s - slack_s:
            raise InputError(
                f"{self.path} covers {times_s[0]:g} to {times_s[-1]:g} s, but the sound lasts "
                f"{duration_s:.1f} s: the pose is needed throughout. If its clock does not start "
                "with the sound, give --pose-start"
            )
        if len(steps_s) and steps_s.max() > max(1, 20 * usual_s):
            log.warning(
                f"{self.path} has no reading for {steps_s.max():.1f} s after "
                f"{times_s[steps_s.argmax()]:g} s: the head is taken to turn evenly meanwhile"
            )

    def read(self, time_s: float) -> HeadState:
        row = {}
        for name, (times_s, values) in self._tracks.items():
            if name.startswith(("commanded", "self")):
                latest = int(times_s.searchsorted(time_s, "right")) - 1
                row[name] = float(values[max(latest, 0)])
            else:
                row[name] = float(np.interp(time_s, times_s, values))
        return head_state(row)

    def move(self, goal: Pose, time_s: float) -> None:
        """What was recorded cannot be steered."""

    def close(self) -> None:
        pass
