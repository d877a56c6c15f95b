"""Where the sounds that are not voices come from.

The network sometimes takes a fan or a clink for the voice, above all while the head turns. Such
things stay where they are, so a step that points at one counts for less:

    likelihood(talker's direction) = the voice's + MISTAKEN * E[the voice's | a distractor's place]
"""

import numpy as np
from numpy import float32

from activeloc.arrays import Floats
from activeloc.compiled import compiled
from activeloc.hearing.spectra import STEP_S
from activeloc.inference.grid import CELLS, ROWS, blur

MISTAKEN = 2.0
"""The odds that a step's evidence is a distractor's, and not the voice's."""
_MEMORY_STEPS, _FIRST_GUESS_STEPS = 10 / STEP_S, 5
_ECHO_STEPS = 8  # for this long after a voice, the sound may still be the talker's
_PLACE_DEG = 2.0


@compiled
def _discount(ratio: Floats, density: Floats, mistaken: float) -> None:
    fit = float32(0)
    for cell in range(CELLS):
        fit += density[cell] * ratio[ROWS // 2, cell]
    rival = float32(mistaken * max(fit - 1, 0))
    for row in range(ROWS):
        for cell in range(CELLS):
            ratio[row, cell] = (ratio[row, cell] + rival) / (float32(1) + rival)


class Distractors:
    """A density over azimuth in the world's frame, from the last ten seconds with no voice."""

    def __init__(self) -> None:
        self._density, self._steps = np.full(CELLS, 1 / CELLS, float32), float(_FIRST_GUESS_STEPS)
        self._quiet_steps = _ECHO_STEPS

    def are_alone(self, speaking: float) -> bool:
        """Count a step, with the probability of a voice in it. True if all its sound is theirs."""
        self._quiet_steps = 0 if speaking > 0.5 else self._quiet_steps + 1
        return self._quiet_steps > _ECHO_STEPS

    def learn(self, log_likelihood: Floats, pan_deg: float) -> None:
        """Take such a step's log likelihood of each azimuth from the head."""
        heard = blur(np.exp(log_likelihood - log_likelihood.max())[None], pan_deg, _PLACE_DEG)[0]
        self._steps = min(self._steps + 1, _MEMORY_STEPS)
        self._density += (heard / heard.sum() - self._density) / self._steps

    def discount(self, ratio: Floats) -> None:
        """Flatten a step's likelihood ratio, as far as a distractor would explain it."""
        _discount(ratio, self._density, MISTAKEN)
