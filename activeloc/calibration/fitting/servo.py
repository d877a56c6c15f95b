"""A servo's gain, delay, speed and backlash, from its commands and the angles that followed."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from activeloc.arrays import Floats, Integers
from activeloc.compiled import compiled

STEP_S = 0.002
FASTEST_DEG_S = 1000.0
QUICKEST_DEG_S2 = 30_000.0


class Servo(NamedTuple):
    gain: float = 1.0
    """Degrees of the head for each commanded degree; below 0 if it turns the wrong way."""
    delay_s: float = 0.0
    speed_deg_s: float = FASTEST_DEG_S
    acceleration_deg_s2: float = QUICKEST_DEG_S2
    backlash_deg: float = 0.0
    """With the speed and acceleration, in commanded degrees."""

    def angles_deg(self, goals: Goals, times_s: Floats) -> Floats:
        path = _follow(goals.angles_deg, *map(float, self[2:]))
        ends_s = goals.times_s + STEP_S
        return np.asarray(np.interp(times_s - self.delay_s, ends_s, self.gain * path))


class Goals(NamedTuple):
    """A commanded angle, sampled every `STEP_S`."""

    times_s: Floats
    angles_deg: Floats

    @classmethod
    def held(cls, times_s: Floats, angles_deg: Floats) -> Self:
        """A goal that is reported at the end of a block was in force all through that block."""
        known = np.isfinite(angles_deg)
        grid_s = np.arange(0, times_s[known][-1], STEP_S)
        blocks = np.searchsorted(times_s[known], grid_s + STEP_S / 2)
        return cls(grid_s, angles_deg[known].take(blocks, mode="clip"))


class Observed(NamedTuple):
    """Angles of the head, each against a zero that is unknown but shared by its group."""

    times_s: Floats
    angles_deg: Floats
    weights: Floats
    groups: Integers

    def where(self, chosen: NDArray[np.bool_]) -> Observed:
        return Observed(*(column[chosen] for column in self))  # type: ignore[arg-type]

    def misses_deg(self, predicted_deg: Floats) -> Floats:
        misses, weights = self.angles_deg - predicted_deg, self.weights
        for _ in range(4):  # a mean that outliers do not move
            totals = np.bincount(self.groups, weights)[self.groups]
            misses = misses - np.bincount(self.groups, weights * misses)[self.groups] / totals
            weights = self.weights / (1 + (misses / 3) ** 2)
        return misses

    def error_deg(self, predicted_deg: Floats) -> float:
        """The mean miss, in which no one counts for more than 20 degrees."""
        misses = np.abs(self.misses_deg(predicted_deg)).clip(max=20)
        return float(np.average(misses, weights=self.weights))


def fit_servo(goals: Goals, observed: Observed) -> Servo:
    def servo(x: Floats) -> Servo:
        return Servo(x[0], x[1], 1 / x[2], 1 / x[3], x[4])

    def misses(x: Floats) -> Floats:
        return observed.misses_deg(servo(x).angles_deg(goals, observed.times_s))

    def cost(x: Floats) -> float:
        return float(np.log1p((misses(x) / 2) ** 2) @ observed.weights)

    # A slow servo that starts early can pass for a quick one that starts late: try both.
    low, high = [-20, -0.5, 1 / FASTEST_DEG_S, 1 / QUICKEST_DEG_S2, 0], [20, 1, 0.2, 0.1, 10]
    fits = []
    for speed in (30, 70, 150, 400):
        guesses = product((-1.5, -1, -0.6, 0.6, 1, 1.5), (0.03, 0.12, 0.3))
        start = min((np.array([*guess, 1 / speed, 1 / 3000, 0.5]) for guess in guesses), key=cost)
        fits.append(_settle(misses, start, observed.weights, (low, high)))
    return Servo(*map(float, servo(min(fits, key=cost))))


def past_gears(times_s: Floats, readings_deg: Floats, backlash_deg: float, at_s: Floats) -> Floats:
    """Where a head is at some moments, given readings at its motor's shaft."""
    grid_s = np.arange(0, times_s[-1], STEP_S)
    known = np.isfinite(readings_deg)
    shaft_deg = np.interp(grid_s, times_s[known], readings_deg[known])
    return np.interp(at_s, grid_s, _follow(shaft_deg, 1e9, 1e12, float(backlash_deg)))


def fit_lag(times_s: Floats, readings_deg: Floats, observed: Observed, servo: Servo) -> float:
    """How much later a motion is observed than the encoder reports it."""

    def misses(x: Floats) -> Floats:
        head_deg = past_gears(times_s, readings_deg, x[1], observed.times_s - x[0])
        return observed.misses_deg(servo.gain * head_deg)

    start = np.array([0.01, servo.backlash_deg])
    return float(_settle(misses, start, observed.weights, ([-0.5, 0], [0.5, 10]))[0])


def _settle(
    misses: Callable[[Floats], Floats], start: Floats, weights: Floats, bounds: tuple[Any, Any]
) -> Floats:
    """Least squares, again and again with less weight on what does not fit."""
    for slack_deg in (8, 3, 1):
        sizes = np.abs(misses(start))
        scale = 3 * np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf") + slack_deg
        roots = np.sqrt(weights / (1 + (sizes / scale) ** 2))
        start = least_squares(
            lambda x, roots=roots: roots * misses(x),
            start,
            bounds=bounds,
            x_scale="jac",
            ftol=1e-4,
            max_nfev=25,
        ).x
    return start


@compiled
def _follow(goals: Floats, speed: float, acceleration: float, backlash: float) -> Floats:
    """Where the head is after each step, behind a motor that brakes just in time."""
    path = np.empty(len(goals))
    shaft = head = goals[0]
    velocity, change = 0.0, acceleration * STEP_S
    for step in range(len(goals)):
        left = abs(goals[step] - shaft)
        braking = np.sqrt(2 * acceleration * left + change**2 / 4) - change / 2
        wanted = np.sign(goals[step] - shaft) * min(speed, braking, left / STEP_S)
        velocity += min(max(wanted - velocity, -change), change)
        shaft += velocity * STEP_S
        path[step] = head = min(max(head, shaft - backlash / 2), shaft + backlash / 2)
    return path
