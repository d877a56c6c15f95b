"""The directions that beliefs are held over: arrays of (elevations, azimuths)."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from activeloc.arrays import Floats
from activeloc.compiled import compiled
from activeloc.geometry import unit_vectors

CELL_DEG, ROW_DEG = 1.0, 15.0
AZIMUTHS_DEG = np.arange(-180, 180, CELL_DEG)
ELEVATIONS_DEG = np.arange(-45, 46, ROW_DEG)
DIRECTIONS = unit_vectors(AZIMUTHS_DEG, ELEVATIONS_DEG[:, None])
ROWS, CELLS = len(ELEVATIONS_DEG), len(AZIMUTHS_DEG)
AZIMUTHS_DEG.flags.writeable = False

LOBE = 10
"""Cells on each side of a peak that belong to it."""
_PREFERENCE = 1 + 0.25 * np.cos(np.radians(AZIMUTHS_DEG + 180))


class Bearing(NamedTuple):
    azimuth_deg: float
    elevation_deg: float
    elevation_spread_deg: float


@compiled
def _cell(azimuth_deg: float) -> int:
    return int(np.floor((azimuth_deg + 180) / CELL_DEG + 0.5)) % CELLS


@compiled
def blur(values: Floats, shift_deg: float, spread_deg: float) -> Floats:
    """Each row turned to the left and averaged over a Gaussian error of that turn."""
    centre, width = shift_deg / CELL_DEG, min(max(spread_deg / CELL_DEG, 0.6), 40.0)
    reach = int(3.5 * width) + 1
    furthest, taps, total = int(np.floor(centre + 0.5)) + reach, np.empty(2 * reach + 1), 0.0
    for tap in range(len(taps)):
        taps[tap] = np.exp(-0.5 * ((furthest - tap - centre) / width) ** 2)
        total += taps[tap]
    blurred, unrolled = np.zeros((len(values), CELLS), float32), np.empty(3 * CELLS, float32)
    for row in range(len(values)):
        for cell in range(CELLS):
            unrolled[cell] = unrolled[CELLS + cell] = unrolled[2 * CELLS + cell] = values[row, cell]
        for tap in range(len(taps)):
            weight, source = float32(taps[tap] / total), unrolled[-furthest % CELLS + tap :]
            for cell in range(CELLS):
                blurred[row, cell] += weight * source[cell]
    return blurred


@compiled
def over_azimuth(belief: Floats) -> Floats:
    marginal = np.zeros(CELLS, float32)
    for row in range(len(belief)):
        for cell in range(CELLS):
            marginal[cell] += belief[row, cell]
    return marginal


@compiled
def lobe(marginal: Floats, azimuth_deg: float) -> tuple[float, float]:
    """The centre and mass of the lobe that an azimuth lies in."""
    mass = 0.0
    for _ in range(2):
        nearest, mass, moment = _cell(azimuth_deg), 1e-30, 0.0
        for away in range(-LOBE, LOBE + 1):
            mass += marginal[(nearest + away) % CELLS]
            moment += marginal[(nearest + away) % CELLS] * away
        azimuth_deg = (nearest + moment / mass) % CELLS % CELLS * CELL_DEG - 180
    return azimuth_deg, mass


@compiled
def likeliest(marginal: Floats, facing_deg: float) -> float:
    """The azimuth with the most belief around it. Of near equals, that nearer `facing_deg`."""
    mass, facing, reach = 0.0, _cell(facing_deg), LOBE // 2
    for cell in range(-reach - 1, reach):
        mass += marginal[cell]
    best, most = 0, 0.0
    for cell in range(CELLS):
        mass += marginal[cell + reach - CELLS] - marginal[cell - reach - 1]
        score = (mass + marginal[cell]) * _PREFERENCE[cell - facing]
        if score > most:
            best, most = cell, score
    return best * CELL_DEG - 180


@compiled
def _bearing(belief: Floats, facing_deg: float) -> tuple[float, float, float]:
    # Not the sum over rows: where a cone of confusion grazes a row, that piles up at the side.
    highest = np.zeros(CELLS, float32)
    for row in range(ROWS):
        for cell in range(CELLS):
            highest[cell] = max(highest[cell], belief[row, cell])
    rough_deg = likeliest(highest, facing_deg)
    azimuth_deg, most, total, moment, square = rough_deg, 0.0, 0.0, 0.0, 0.0
    for row in range(ROWS):
        # Off to the side, each elevation puts the talker at another azimuth: their mean is at none.
        centre_deg, mass = lobe(belief[row], rough_deg)
        if mass > most:
            azimuth_deg, most = centre_deg, mass
        total += mass
        moment += mass * ELEVATIONS_DEG[row]
        square += mass * ELEVATIONS_DEG[row] ** 2
    mean_deg = moment / total
    return azimuth_deg, mean_deg, np.sqrt(square / total - mean_deg**2 + ROW_DEG**2 / 12)


def bearing(belief: Floats, facing_deg: float) -> Bearing:
    """The likeliest direction, finer than the grid."""
    return Bearing(*_bearing(np.asarray(belief, float32), float(facing_deg)))


@compiled
def spread_about(marginal: Floats, azimuth_deg: float) -> float:
    """How far from an azimuth 68% of the belief lies: for a Gaussian, the standard deviation."""
    centre = _cell(azimuth_deg)
    missing = 0.6827 - marginal[centre]
    for away in range(1, CELLS // 2):
        ring = marginal[centre - away] + marginal[(centre + away) % CELLS]
        if ring > missing:
            return float(max(away - 0.5 + missing / (ring + 1e-9), 0.5) * CELL_DEG)
        missing -= ring
    return 180.0


@compiled
def reported(belief: Floats, error_deg: float, azimuth_deg: float) -> tuple[Floats, float]:
    """The shares of azimuth alone, widened by any error, and their spread about an azimuth."""
    marginal, shares, total = over_azimuth(belief), np.empty(CELLS), 0.0
    if error_deg:
        marginal = blur(marginal.reshape(1, CELLS), 0.0, error_deg).reshape(CELLS)
    for cell in range(CELLS):
        total += marginal[cell]
    for cell in range(CELLS):
        shares[cell] = marginal[cell] / total
    return shares, spread_about(shares, azimuth_deg)


@compiled
def rivals(marginal: Floats, facing_deg: float) -> tuple[float, float, float, float]:
    """The two likeliest directions, each with the mass within two lobes' reach of it."""
    rest, found = np.empty(CELLS, float32), np.zeros(4)
    for cell in range(CELLS):
        rest[cell] = marginal[cell]
    for rank in (0, 2):
        found[rank] = lobe(rest, likeliest(rest, facing_deg))[0]
        nearest = _cell(found[rank])
        for cell in range(nearest - 2 * LOBE, nearest + 2 * LOBE + 1):
            found[rank + 1] += rest[cell % CELLS]
            rest[cell % CELLS] = 0
    return found[0], found[1], found[2], found[3]
