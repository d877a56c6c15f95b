"""A Poisson population code (Seilheimer, Rosenberg and Angelaki, 2014).

    log p(spikes | direction) = sum over neurons of  spikes * log tuning(direction)  + constant

The log likelihood is linear in the spikes. So to add populations is to multiply their likelihoods,
and to add spikes over time is to gather evidence.
"""

import numpy as np

from activeloc.arrays import Floats
from activeloc.hearing.reliability import Verdict
from activeloc.inference.belief import Belief
from activeloc.inference.grid import AZIMUTHS_DEG
from activeloc.inference.prior import ELEVATION_WEIGHTS, Prior
from activeloc.neural.curves import bell, distribution

TUNING_DEG = 2.0
SPIKES_PER_NAT = 100.0
"""In each pool. The fewer, the more noise the code adds."""
DEPTH_NATS = 20.0
"""Neurons are silent for directions this far below the likeliest."""
BOUND_NATS = 10.0
"""No direction gets further ahead, so a new talker soon catches up."""


class Code:
    """A pool of neurons for each cell of the grid. Local tuning lets it hold mirror images."""

    def __init__(self, rng: np.random.Generator, spikes_per_nat: float = SPIKES_PER_NAT) -> None:
        self.spikes_per_nat, self._rng = spikes_per_nat, rng
        bumps = bell(AZIMUTHS_DEG, TUNING_DEG)
        self._log_tuning = bumps / bumps[0].sum() / spikes_per_nat

    def spikes(self, log_likelihood: Floats) -> Floats:
        """Counts whose likelihood is this one, but for their own noise."""
        top = log_likelihood.max(axis=-1, keepdims=True)
        floor = np.maximum(log_likelihood.min(axis=-1, keepdims=True), top - DEPTH_NATS)
        rates = self.spikes_per_nat * np.maximum(log_likelihood - floor, 0)
        return np.asarray(self._rng.poisson(rates), float)

    def log_likelihood(self, spikes: Floats) -> Floats:
        return np.asarray(spikes @ self._log_tuning)


class Accumulator(Belief):
    """A belief held as a leaky sum of spikes, which shared inhibition keeps under a bound."""

    def __init__(self, prior: Prior, code: Code) -> None:
        super().__init__(prior)
        self._code = code
        self._sum: Floats = np.zeros(len(AZIMUTHS_DEG))

    def update(self, verdict: Verdict, ratio: Floats) -> None:
        super().update(verdict, ratio)
        self._gather(1, self._code.spikes(np.log(ELEVATION_WEIGHTS @ ratio)))

    def wait(self, steps: float) -> None:
        super().wait(steps)
        self._gather(steps, 0.0)

    def _gather(self, steps: float, spikes: Floats | float) -> None:
        total = (1 - self.prior.change) ** steps * self._sum + spikes
        evidence = self._code.log_likelihood(total)
        excess = np.maximum(evidence.max() - BOUND_NATS, 0)
        self._sum = np.maximum(total - excess * self._code.spikes_per_nat, 0)
        direction = self.prior.density * distribution(self._code.log_likelihood(self._sum))
        self.direction = (direction / direction.sum()).astype(np.float32)
