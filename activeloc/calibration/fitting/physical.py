"""The plain physical model that best explains a survey: an open array, or a round head."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment, minimize
from scipy.spatial.distance import cdist

from activeloc.arrays import Floats, Integers
from activeloc.calibration.fitting.evidence import Evidence
from activeloc.calibration.fitting.survey import Survey
from activeloc.calibration.positions import Layout, fit_positions
from activeloc.errors import InputError
from activeloc.geometry import SPEED_OF_SOUND_M_S, Pose
from activeloc.hearing.heads import HeadModel, Mismatched, OpenArray, RigidSphere
from activeloc.hearing.learned import Adapted
from activeloc.hearing.measured import DETOUR

CELL_DEG = 2
LONGEST_DELAY_S = 0.004
NEARBY_S = 60e-6
WIDEST_TURN_DEG = 35
_LAGS = 8192
FAR_FROM_DRAWING = 0.3
"""As a share of the array's radius."""


class ArrayFit(NamedTuple):
    model: Mismatched
    layout: Layout
    order: Integers | None
    """Which microphone of the drawing each channel is; None without a drawing that fits."""


def fit_array(survey: Survey, drawing_m: Floats | None = None) -> ArrayFit:
    """What the sound cannot show, such as heights in a level sweep, is taken from the drawing."""
    directions, evidence = survey.by_direction(CELL_DEG)
    layout, signs = _fit_layout(survey)
    unknown = layout.unknown_axes.T @ layout.unknown_axes
    if unknown[:2, :2].trace() > 0.5:
        raise InputError(
            "the directions lie too close together to place the microphones: "
            "sweep through 90 degrees or more, or record from all round the array"
        )
    positions_m, delays_s = layout.positions_m, layout.delays_s
    order = None if drawing_m is None else _order(positions_m, drawing_m - drawing_m @ unknown)
    if drawing_m is not None and order is not None:
        drawn_m = (drawing_m - drawing_m.mean(axis=0))[order] @ unknown
        positions_m = positions_m + drawn_m + drawing_m.mean(axis=0)
        delays_s = delays_s + drawn_m @ directions.mean(axis=0) / SPEED_OF_SOUND_M_S
    model = Mismatched(OpenArray(positions_m), signs, delays_s)
    return ArrayFit(_with_gains(model, directions, evidence), layout, order)


def _order(positions_m: Floats, drawing_m: Floats) -> Integers | None:
    centred_m = drawing_m - drawing_m.mean(axis=0)
    apart_m = cdist(positions_m, centred_m)
    # Microphones that only an unknown axis tells apart are left in their order.
    channels, order = linear_sum_assignment(apart_m - 1e-4 * np.eye(len(apart_m)))
    radius_m = np.linalg.norm(centred_m, axis=1).max()
    return order if apart_m[channels, order].mean() < FAR_FROM_DRAWING * radius_m else None


def _fit_layout(survey: Survey) -> tuple[Layout, Floats]:
    """The layout of an open array, and each channel's polarity.

    All of the sound finds each microphone's curve of delays. Only its purest part then places it.
    """
    directions, heard = survey.by_direction(CELL_DEG)
    exact_directions, purest = replace(survey, evidence=survey.evidence.purest()).by_direction(
        CELL_DEG
    )
    columns: list[Floats] = [np.zeros(len(directions))]
    signs = [1]
    for microphone in range(survey.microphones - 1):
        lags_s, correlations = _correlations(heard, microphone)
        near = {
            sign: _near_curve(directions, heard, lags_s, sign * correlations) for sign in (1, -1)
        }
        sign = max(near, key=lambda s: np.max(s * correlations, 1, where=near[s], initial=0).sum())
        exact = sign * _correlations(purest, microphone)[1]
        columns.append(lags_s[np.where(near[sign], exact, -np.inf).argmax(axis=1)])
        signs.append(sign)
    layout = fit_positions(np.transpose(columns), exact_directions, weights=purest.strengths + 1e-9)
    return layout, np.array(signs) * (-1.0 if sum(signs) < 0 else 1.0)


def _correlations(evidence: Evidence, microphone: int) -> tuple[Floats, Floats]:
    """For each row, how well the phases fit each delay after the first microphone."""
    hz = evidence.frequencies_hz
    bin_hz = hz[1] - hz[0]
    spectra = np.pad(evidence.phasors[:, microphone], [(0, 0), (round(hz[0] / bin_hz), 0)])
    reach = round(LONGEST_DELAY_S * bin_hz * _LAGS)
    lags = np.arange(-reach, reach + 1)
    return lags / (bin_hz * _LAGS), np.fft.irfft(spectra, _LAGS)[:, lags]


def _near_curve(
    directions: Floats, evidence: Evidence, lags_s: Floats, correlations: Floats
) -> NDArray[np.bool_]:
    """Which lags lie near the curve that most of the peaks follow."""
    peaks_s = lags_s[correlations.argmax(axis=1)]
    delays_s = np.column_stack([0 * peaks_s, peaks_s])
    layout = fit_positions(delays_s, directions, weights=evidence.strengths + 1e-9)
    return np.asarray(np.abs(lags_s - (peaks_s - layout.residuals_s[:, 1])[:, None]) < NEARBY_S)


def _with_gains(model: Mismatched, directions: Floats, evidence: Evidence) -> Mismatched:
    """Scale the channels so that the model's level differences are, on the whole, those heard."""
    phasors, levels = evidence.expected(model, directions)
    nepers = np.zeros((levels.shape[1], 1), np.float32)
    for _ in range(15):
        misses = evidence.level_misses(phasors, levels + nepers)
        nepers += misses.sum(axis=(0, 2))[:, None] / evidence.weights.sum()
    logs = np.append(0, nepers)
    return Mismatched(model.base, model.gains * np.exp(logs - logs.mean()), model.delays_s)


def fit_pair(survey: Survey) -> tuple[Mismatched, float]:
    """A round head or an open pair, whichever fits better, and how far to the left it faces.

    Near the middle a turn sounds just like a late channel. Channels seldom differ in delay, so
    the turn is preferred until the sides say otherwise.
    """
    directions, evidence = survey.by_direction(CELL_DEG)
    layout, signs = _fit_layout(survey)
    reach_m, weight = layout.positions_m[0, 1], evidence.weights.sum()
    _require_left_first(reach_m)
    ahead_s = layout.delays_s[0] - layout.positions_m[0, 0] / SPEED_OF_SOUND_M_S
    as_turn_deg = np.degrees(np.arcsin(np.clip(-ahead_s * SPEED_OF_SOUND_M_S / reach_m, -1, 1)))

    def build(base: HeadModel, late_us: float) -> Mismatched:
        return Mismatched(base, signs, np.array([0.5e-6, -0.5e-6]) * late_us)

    def misfit(guess: Floats, shape: Callable[[float], HeadModel]) -> float:
        reach_mm, turn_deg, late_us = guess
        model = Adapted(build(shape(reach_mm / 1000), late_us), 1, turn_deg)
        agreement = np.vdot(evidence.expected(model, directions)[0], evidence.phasors).real
        return float(0.003 * np.log1p((late_us / 10) ** 2) - agreement / weight)

    def search(shape: Callable[[float], HeadModel], start: Floats) -> tuple[float, Floats]:
        simplex = start + np.vstack([np.zeros(3), np.diag([0.08 * start[0], 2, 10])])
        options = {"initial_simplex": simplex, "xatol": 0.2, "maxfev": 70}
        found = minimize(misfit, start, (shape,), "Nelder-Mead", options=options)
        return found.fun, found.x

    starts = np.array([[1000 * reach_m, as_turn_deg, 0], [1000 * reach_m, 0, 2e6 * ahead_s]])
    fits = [(*search(shape, start), shape) for shape in (_round, _open) for start in starts]
    _, (reach_mm, turn_deg, late_us), shape = min(fits, key=lambda fit: fit[0])
    if abs(turn_deg) > WIDEST_TURN_DEG:
        raise InputError(
            f"the source seems to be {abs(turn_deg):.0f} degrees from where it should be: "
            "put it straight ahead of the robot"
        )
    model = build(shape(reach_mm / 1000), late_us)
    return _with_gains(model, directions @ Pose(turn_deg).axes(), evidence), float(turn_deg)


def _require_left_first(reach_m: float) -> None:
    if abs(reach_m) < 0.002:
        raise InputError(
            "the sound does not move as the head turns: the head must really turn, "
            "the source must stand still in the room, and the channels must be two microphones"
        )
    if reach_m < 0:
        raise InputError(
            "the sound moves the wrong way as the head turns: "
            "the channels are swapped (0 is the left ear), or pan is not positive to the left"
        )


def _round(reach_m: float) -> HeadModel:
    return RigidSphere(max(reach_m / DETOUR, 0.002))


def _open(reach_m: float) -> HeadModel:
    return OpenArray(max(reach_m, 0.002) * np.array([[0.0, 1, 0], [0, -1, 0]]))
