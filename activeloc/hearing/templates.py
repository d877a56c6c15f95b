"""The cues that a head model predicts for each pair of microphones."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from activeloc.arrays import Complexes, Floats, Integers
from activeloc.geometry import unit_vectors
from activeloc.hearing.heads import HeadModel
from activeloc.hearing.rings import RING_DEG, ring_plane

_WIDEST_M = 0.3  # beyond this the phase turns faster than the ring can follow


def choose_pairs(positions_m: Floats) -> Integers:
    """About three partners for each microphone, wide ones first, so that the cost is linear."""
    spacings_m = np.linalg.norm(positions_m[:, None] - positions_m, axis=2).round(4)
    appeal = np.where(spacings_m <= _WIDEST_M, spacings_m, -spacings_m)
    paired = np.zeros(spacings_m.shape, bool)
    for partners, one in product((1, 2, 3), range(len(paired))):
        free = [other for other in np.flatnonzero(~paired[one]) if other != one]
        if free and paired[one].sum() < partners:
            other = min(free, key=lambda other: (paired[other].sum(), -appeal[one, other]))
            paired[one, other] = paired[other, one] = True
    return np.argwhere(np.triu(paired)).copy()


@dataclass(frozen=True, eq=False)
class Templates:
    pairs: Integers
    planes: Floats
    """(pairs, 2, 3): the directions at 0 and 90 degrees on each ring."""
    expected: Floats
    """(pairs, ring, 4, bins): cosine and sine of the phase difference, balance b, and -b^2 / 2."""
    echoes: Floats
    """(pairs, ring, bins): the mean of cos(IPD - IPD(direction)), for sound from all round."""
    traits: Floats
    """(3, bins): what the reliability network may know of the head, none of it about direction."""


def expected_cues(responses: Complexes, pairs: Integers) -> Floats:
    """From (directions, microphones, bins) to (directions, pairs, 4, bins), as in `Templates`."""
    left, right = responses[:, pairs[:, 0]], responses[:, pairs[:, 1]]
    phase = np.angle(left * right.conj())
    balance = (np.abs(left) - np.abs(right)) / (np.abs(left) + np.abs(right) + 1e-12)
    return np.stack([np.cos(phase), np.sin(phase), balance, -(balance**2) / 2], axis=2)


def make_templates(model: HeadModel, frequencies_hz: Floats) -> Templates:
    pairs = choose_pairs(model.positions_m)
    planes = np.array([ring_plane(model.positions_m[a] - model.positions_m[b]) for a, b in pairs])
    circle = unit_vectors(RING_DEG)[:, :2]
    expected = np.array([
        expected_cues(model.response(circle @ plane, frequencies_hz), pair[None])[:, 0]
        for plane, pair in zip(planes, pairs, strict=True)
    ])  # fmt: skip
    echo_coherence = np.linalg.norm(expected[:, :, :2].mean(axis=1), axis=1).mean(axis=0)
    shadow = expected[:, :, 2].std(axis=1).mean(axis=0)
    traits = np.array([echo_coherence, 2 * shadow, np.full_like(shadow, model.measured)])
    trusted = expected * model.trust(frequencies_hz)
    cones = np.abs(circle[:, 0])  # how much of the sphere each direction on a ring stands for
    diffuse = np.average(expected[:, :, :2], axis=1, weights=cones, keepdims=True)
    echoes = np.sum(diffuse * trusted[:, :, :2], axis=2)
    return Templates(pairs, planes, *(x.astype(np.float32, "C") for x in (trusted, echoes, traits)))
