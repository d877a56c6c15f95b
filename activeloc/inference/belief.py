"""The recursive filter over where the talker is, and whether anyone speaks.

predicted = (1 - change) * moved(belief) + change * prior
belief   ~= predicted * E[likelihood | the head's orientation]
"""

import math

import numpy as np
from numpy import float32

from activeloc.arrays import Floats
from activeloc.compiled import compiled
from activeloc.hearing.reliability import Verdict
from activeloc.inference.grid import CELLS, ROWS
from activeloc.inference.prior import ELEVATION_WEIGHTS, Prior

# A talker stands, walks to the left or walks to the right. One diffusion for all three would
# either lag behind a walker or forget what it knew of someone who stands.
GAITS = np.array([[0.994, 0.003, 0.003], [0.03, 0.97, 0.0], [0.03, 0.0, 0.97]], float32)
"""The chance in a step of each gait (column) after each gait (row)."""
STRIDES = np.array(
    [[0, 0.015, 0.97, 0.015, 0], [0, 0, 0.35, 0.4, 0.25], [0.25, 0.4, 0.35, 0, 0]], float32
)
"""For each gait, the chance in a step of moving by -2 to 2 cells."""
FIRST_GAIT = np.array([0.9, 0.05, 0.05], float32)
LEVELLING = 0.06
"""Each step moves the rows' shares this far toward the prior's, in the logarithm. A faint hint of
elevation is more often a lasting error of the model, and would otherwise add up without end."""

_BEGINS, _ENDS = 0.4, 0.15  # the chances in a step that speech begins, and that it ends
_CAUTION = 1.5  # off the log odds: the network was trained with more speech than a robot hears


@compiled
def _decay(exponent: float32) -> float32:
    """exp of a number below zero, as (1 + x / n)^n, which unlike exp compiles to SIMD."""
    value = float32(1) + max(exponent, float32(-40)) / float32(4096)
    for _ in range(12):
        value *= value
    return value


@compiled
def likelihood_ratio(log_likelihood: Floats, trust: float) -> Floats:
    """Over the grid: how much likelier the sound is than if it came from nowhere in particular."""
    ratio, mean = log_likelihood.reshape(ROWS, CELLS), 0.0
    highest = np.full(CELLS, -np.inf, float32)
    for row in range(ROWS):
        for cell in range(CELLS):
            highest[cell] = max(highest[cell], ratio[row, cell])
    top = highest[0]
    for cell in range(CELLS):
        top = max(top, highest[cell])
    for row in range(ROWS):
        total = float32(0)
        for cell in range(CELLS):
            ratio[row, cell] = _decay(ratio[row, cell] - top)
            total += ratio[row, cell]
        mean += ELEVATION_WEIGHTS[row] * total / CELLS
    doubt, scale = float32(1 - trust), float32(trust / mean)
    for row in range(ROWS):
        for cell in range(CELLS):
            ratio[row, cell] = doubt + scale * ratio[row, cell]
    return ratio


@compiled
def _step(
    joint: Floats, prior: Floats, change: float, ratio: Floats
) -> tuple[Floats, float, float]:
    """Predict and update in place. Returns the belief, and the step's evidence for a change of
    talker and in all."""
    gaits, belief = np.empty((3, CELLS + 4), float32), np.zeros((ROWS, CELLS), float32)
    total = changed = float32(0)
    levelling, mass = np.empty(ROWS), 0.0
    for row in range(ROWS):
        share = float32(0)
        for gait in range(3):
            for cell in range(CELLS):
                share += joint[gait, row, cell]
        levelling[row] = (ELEVATION_WEIGHTS[row] / share) ** LEVELLING
        mass += levelling[row] * share
    for row in range(ROWS):
        stays = float32((1 - change) * levelling[row] / mass)
        for gait in range(3):
            for cell in range(CELLS):
                kept = float32(0)
                for before in range(3):
                    kept += GAITS[before, gait] * joint[before, row, cell]
                gaits[gait, cell + 2] = stays * kept
            for cell in range(2):
                gaits[gait, cell], gaits[gait, cell - 2] = (
                    gaits[gait, cell - 4],
                    gaits[gait, cell + 2],
                )
        for gait in range(3):
            for cell in range(CELLS):
                predicted = redrawn = float32(change) * FIRST_GAIT[gait] * prior[row, cell]
                for stride in range(5):
                    predicted += STRIDES[gait, 4 - stride] * gaits[gait, cell + stride]
                joint[gait, row, cell] = predicted * ratio[row, cell]
                total += predicted * ratio[row, cell]
                changed += redrawn * ratio[row, cell]
    for gait in range(3):
        for row in range(ROWS):
            for cell in range(CELLS):
                joint[gait, row, cell] /= total
                belief[row, cell] += joint[gait, row, cell]
    return belief, float(changed), float(total)


class Belief:
    def __init__(self, prior: Prior) -> None:
        self.prior = prior
        self.direction = prior.density.copy()
        """(elevations, azimuths), in the world's frame. In silence it fades to the prior."""
        self.speaking = 0.0
        """One less the probability of the state in which nobody speaks."""
        self._joint = FIRST_GAIT[:, None, None] * prior.density

    def update(self, verdict: Verdict, ratio: Floats) -> None:
        """Take one step: the network's verdict, and the likelihood ratio of each direction."""
        prior = self.prior
        self.direction, changed, total = _step(self._joint, prior.density, prior.change, ratio)
        # Sound from where people usually speak is likelier a voice. With a uniform prior this is 1.
        place_odds = 1 + (changed / prior.change - 1) / max(verdict.trust, 0.01)
        expected = self.speaking * (1 - _ENDS) + (1 - self.speaking) * _BEGINS
        odds = (
            expected
            / (1 - expected)
            * math.exp(min(verdict.log_odds - _CAUTION, 30))
            * max(place_odds, 0.1)
        )
        self.speaking = odds / (1 + odds)
        prior.learn(self.direction, self.speaking, changed / total)

    def wait(self, steps: float) -> None:
        """Let time pass with nothing heard."""
        kept = (1 - self.prior.change) ** steps
        self._joint += (1 - kept) * (FIRST_GAIT[:, None, None] * self.prior.density - self._joint)
        self.direction, self.speaking = self._joint.sum(axis=0), 0.0
