"""From the head's frame to the body's (Beck, Latham and Pouget, 2011).

    body[k] = sum over i + j = k of  head[i] * pan[j]  /  (sum(head) + sum(pan))

With Gaussian tuning, a population's count of spikes is its precision. The products add the two
angles, and the division adds their variances.
"""

import numpy as np

from activeloc.arrays import Floats
from activeloc.inference.grid import CELL_DEG, CELLS
from activeloc.neural.curves import bell

SPIKES_PER_CELL = 10
"""On average, in each step and each population."""


def products(head: Floats, pan: Floats) -> Floats:
    """A gain field: each pair of neurons multiplies, and drives the one for their angles' sum."""
    spectrum = np.fft.rfft(head) * np.fft.rfft(np.fft.ifftshift(pan, axes=-1))
    return np.maximum(np.fft.irfft(spectrum, CELLS), 0)


def normalised(head: Floats, pan: Floats) -> Floats:
    pool = head.sum(axis=-1, keepdims=True) + pan.sum(axis=-1, keepdims=True)
    return np.asarray(products(head, pan) / np.maximum(pool, 1))


def to_world(rng: np.random.Generator, ratio: Floats, pan_deg: float, spread_deg: float) -> Floats:
    """A likelihood ratio, turned by the network.

    No Gaussian holds a talker and their mirror image, so here the spikes sample the likelihood.
    """
    floor, pose = ratio.min(), bell(pan_deg, max(spread_deg, CELL_DEG / 2))
    head = rng.poisson(SPIKES_PER_CELL * (ratio - floor)).astype(float)
    body = normalised(head, rng.poisson(SPIKES_PER_CELL * CELLS * pose / pose.sum()).astype(float))
    scale = (ratio - floor).sum() / np.maximum(body.sum(), 1e-9)
    return np.asarray(floor + scale * body, np.float32)
