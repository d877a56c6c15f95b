"""Where the sounds that are not voices come from.

The network sometimes takes a fan or a clink for the voice, above all while the head turns. Such
things stay where they are, so a step that points at one counts for less:

    likelihood(talker's direction) = the step's + odds * E[the step's | a distractor's place]

The odds fall as the sound stands out from theirs, so a talker's own rustling does not hide them.
"""

from collections import deque

import numpy as np
from numpy import float32

from activeloc.arrays import Floats
from activeloc.compiled import compiled
from activeloc.hearing.likelihood import Heard
from activeloc.hearing.spectra import BINS, FRAMES, STEP_S
from activeloc.inference.grid import CELLS, ROWS, blur

MISTAKEN = 8.0
"""The odds that a step's evidence is a distractor's, times their share of the power."""
_MEMORY_STEPS, _FIRST_GUESS_STEPS = 10 / STEP_S, 5
_ECHO_STEPS = 8  # for this long after a voice, the sound may still be the talker's
_ONSET_STEPS = 5  # and for this long before one is noticed
_NO_VOICE = 0.2
_PLACE_DEG = 2.0
_FULL_WEIGHT = 2.5  # the norm that a step's kappas are raised to, as if it had been believed


@compiled
def _their_share(usual: Floats, power: Floats, weights: Floats) -> float:
    """Of the power in the bins that the network believes."""
    theirs, total = float32(0), float32(1e-9)
    for frame in range(FRAMES):
        for f in range(BINS):
            theirs += (
                weights[frame, 0, f] * usual[f] / (usual[f] + power[frame, f] + float32(1e-30))
            )
            total += weights[frame, 0, f]
    return float(theirs / total)


@compiled
def _discount(
    ratio: Floats, density: Floats, usual: Floats, power: Floats, weights: Floats
) -> None:
    fit, odds = float32(0), MISTAKEN * _their_share(usual, power, weights)
    for cell in range(CELLS):
        fit += density[cell] * ratio[ROWS // 2, cell]
    rival = float32(odds * max(float(fit) - 1, 0.0))
    for row in range(ROWS):
        for cell in range(CELLS):
            ratio[row, cell] = (ratio[row, cell] + rival) / (float32(1) + rival)


class Distractors:
    """Their azimuths in the world's frame and their spectrum, in the last ten voiceless seconds."""

    def __init__(self) -> None:
        self._density, self._power = np.full(CELLS, 1 / CELLS, float32), np.zeros(BINS, float32)
        self._steps, self._quiet_steps = float(_FIRST_GUESS_STEPS), _ECHO_STEPS
        self._waiting: deque[tuple[Floats, Floats]] = deque()

    def are_alone(self, speaking: float) -> bool:
        """Count a step, with the probability of a voice in it. True if its sound seems theirs."""
        self._quiet_steps += 1
        if speaking > _NO_VOICE:
            self._quiet_steps = 0
            self._waiting.clear()
        return self._quiet_steps > _ECHO_STEPS

    def learn(self, heard: Heard, log_likelihood: Floats, pan_deg: float) -> None:
        """Take such a step, with the log likelihood of each azimuth from the head."""
        believed = log_likelihood * _FULL_WEIGHT / np.linalg.norm(heard.verdict.weights[:, 0])
        places = blur(np.exp(believed - believed.max())[None], pan_deg, _PLACE_DEG)[0]
        self._waiting.append((places / places.sum(), heard.power[-1]))
        if len(self._waiting) > _ONSET_STEPS:
            density, power = self._waiting.popleft()
            self._steps = min(self._steps + 1, _MEMORY_STEPS)
            self._density += (density - self._density) / self._steps
            self._power += (power - self._power) / self._steps

    def discount(self, heard: Heard, ratio: Floats) -> None:
        """Flatten a step's likelihood ratio, as far as a distractor would explain it."""
        _discount(ratio, self._density, self._power, heard.power, heard.verdict.weights)
