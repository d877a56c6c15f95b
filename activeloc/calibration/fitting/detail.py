"""What a physical model leaves out, as a Gaussian process over direction and frequency.

The direct sound changes slowly with frequency. A reflection that comes 3 ms later ripples every
330 Hz, so a smooth fit keeps the head and drops the room. Far from the data the process returns
to what all directions share, which is the microphones' own mismatch.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import linalg

from activeloc.arrays import Floats
from activeloc.calibration.fitting.survey import Survey
from activeloc.geometry import wrap
from activeloc.hearing.heads import HeadModel
from activeloc.hearing.learned import Corrected

RING_DEG = np.arange(-180.0, 180.0, 2)
TABLE_HZ = np.arange(0.0, 7501, 75)
DIRECTION_MODES, FREQUENCY_MODES = 36, 24
OVERLAP = 2.5
"""Neighbouring cells share their noise, so this many count as one."""


def _bell(distances: Floats, width: float) -> Floats:
    return np.exp(-((distances / width) ** 2) / 2)


def _modes(covariance: Floats, count: int) -> Floats:
    """The strongest eigenvectors, scaled so that their coefficients have unit variance."""
    variances, vectors = np.linalg.eigh(covariance)
    return np.asarray(vectors[:, -count:] * np.sqrt(variances[-count:].clip(0)))


@cache
def _direction_modes(mirrored: bool) -> Floats:
    """A pair sounds much the same from behind as from the mirror image in front."""
    apart_deg = wrap(RING_DEG[:, None] - RING_DEG)
    lateral_deg = 90 - np.abs(wrap(RING_DEG - 90))
    across_deg = lateral_deg[:, None] - lateral_deg if mirrored else apart_deg
    everywhere = 0.2**2
    either_side = 0.35**2 * _bell(across_deg, 30) + 0.1**2 * _bell(across_deg, 9)
    return _modes(everywhere + either_side + 0.1**2 * _bell(apart_deg, 40), DIRECTION_MODES)


@cache
def _frequency_modes() -> Floats:
    """Heads differ more, the shorter the wave."""
    apart_hz = TABLE_HZ[:, None] - TABLE_HZ
    sizes = 0.5 + TABLE_HZ / 4000
    smooth = _bell(apart_hz, 2500) + 0.5**2 * _bell(apart_hz, 450)
    return _modes(np.outer(sizes, sizes) * smooth, FREQUENCY_MODES)


def fit_detail(base: HeadModel, survey: Survey) -> Corrected:
    directions, heard = survey.levelled().by_direction(1)
    x, y, z = directions.T
    on_ring_deg = np.degrees(np.arctan2(y, np.copysign(np.hypot(x, z), x)))
    ring_modes, table_modes = _direction_modes(survey.microphones == 2), _frequency_modes()
    across = _sampled(ring_modes, on_ring_deg, RING_DEG, period=360)
    along = _sampled(table_modes, heard.frequencies_hz, TABLE_HZ)
    regression = _Regression(across, along, heard.weights[:, 0], survey.microphones - 1)

    phasors, levels = heard.expected(base, directions)
    left_over = heard.phasors * phasors.conj()

    def phase_misses(phases: Floats) -> Floats:
        return np.asarray(left_over.imag * np.cos(phases) - left_over.real * np.sin(phases))

    phase = regression.start()
    for _ in range(2):
        regression.measure_noise(phase_misses(regression.surface(phase)))
        phase = regression.descend(phase_misses, phase)
    phasors *= np.exp(1j * regression.surface(phase))
    level = regression.descend(
        lambda more: heard.level_misses(phasors, levels + more), regression.start()
    )

    against_first = ring_modes @ (level + 1j * phase) @ table_modes.T
    of_each = np.insert(against_first, 0, 0, axis=0)
    corrections = (of_each - of_each.mean(axis=0)).swapaxes(0, 1).astype(np.complex64)
    deviations = regression.deviations(ring_modes, table_modes)
    return Corrected(base, RING_DEG, TABLE_HZ, corrections, deviations)


def _sampled(modes: Floats, at: Floats, known: Floats, period: float | None = None) -> Floats:
    columns = [np.interp(at, known, mode, period=period) for mode in modes.T]
    return np.array(columns, np.float32).T


def _products(modes: Floats) -> Floats:
    return (modes[:, :, None] * modes[:, None]).reshape(len(modes), -1).astype(float)


class _Regression:
    """Coefficients (microphones - 1, across, along) of the modes, with one Hessian for them all."""

    def __init__(self, across: Floats, along: Floats, weights: Floats, count: int) -> None:
        self._across, self._along = across, along
        self._shape = _, a, f = count, across.shape[1], along.shape[1]
        # To hear the same echo again does not cancel it, so a cell's weight levels off.
        damping = 1 / (weights.mean() + weights)
        self._damping, self._weight = damping[:, None], float(np.sum(weights * damping))
        gram = _products(across).T @ (weights * damping) @ _products(along)
        self._gram = gram.reshape(a, a, f, f).swapaxes(1, 2).reshape(a * f, a * f)

    def start(self) -> Floats:
        return np.zeros(self._shape, np.float32)

    def surface(self, coefficients: Floats) -> Floats:
        """(directions, microphones - 1, frequencies)"""
        return (self._across @ coefficients @ self._along.T).swapaxes(0, 1)

    def measure_noise(self, misses: Floats) -> None:
        variance = np.sum((misses * self._damping) ** 2) / self._weight / self._shape[0]
        self._noise = OVERLAP * float(variance) + 1e-4
        self._factor = linalg.cholesky(self._gram / self._noise + np.eye(len(self._gram)))

    def descend(self, misses_at: Callable[[Floats], Floats], coefficients: Floats) -> Floats:
        for _ in range(8):
            misses = (misses_at(self.surface(coefficients)) * self._damping).swapaxes(0, 1)
            slopes = self._across.T @ misses @ self._along / self._noise - coefficients
            step = linalg.cho_solve((self._factor, False), slopes.reshape(len(slopes), -1).T)
            coefficients = coefficients + step.T.reshape(self._shape).astype(np.float32)
        return coefficients

    def deviations(self, across: Floats, along: Floats) -> Floats:
        """The posterior's standard deviation wherever the modes have these values."""
        _, a, f = self._shape
        inverse = linalg.lapack.dtrtri(self._factor)[0]
        covariance = (inverse @ inverse.T).reshape(a, f, a, f).swapaxes(1, 2).reshape(a * a, f * f)
        variances = _products(across) @ covariance @ _products(along).T
        return np.asarray(np.sqrt(variances.clip(0)), np.float32)
