"""The acoustic likelihood: how well each direction explains one step of sound.

    log L(direction) = sum over bins of  kappa cos(IPD - IPD(direction))
                                       - (the part of kappa on echoes) * (that cosine, for echoes)
                                       - lambda / 2 (balance - balance(direction))^2

The network sets kappa and lambda. Close microphones hear echoes in step, as if from straight ahead:
the second line takes that pull away. Each sum is linear in the weighted cues, so it is one product
with the templates.
"""

from collections import deque
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy import float32

from activeloc.arrays import Complexes, Floats, Integers
from activeloc.compiled import compiled, compiled_nogil
from activeloc.hearing.cues import BALANCE, COSINE, SINE, analyse, blank_memory
from activeloc.hearing.heads import HeadModel
from activeloc.hearing.products import put_product
from activeloc.hearing.reliability import (
    UNIT,
    ListenFor,
    Network,
    Verdict,
    judge,
    make_network,
    shipped,
)
from activeloc.hearing.spectra import BINS, FRAMES, Framer
from activeloc.hearing.templates import make_templates

Cue = Literal["itd", "ild"]

_SILENT_LOG_ODDS = -10.0


class Heard(NamedTuple):
    """One step of sound."""

    verdict: Verdict
    rings: Floats
    """(pairs, ring): the log likelihood of each direction on each pair's ring."""
    evidence: Floats
    """(pairs, 4, bins): the sums of kappa cos IPD, kappa sin IPD, lambda balance and lambda."""
    spectrum: Floats
    """The power of the direct sound in each bin."""
    power: Floats
    """(frames, bins): the power of all the sound."""


@compiled
def _on_echoes(kappas: Floats, evidence: Floats, expected: Integers, echoes: Integers) -> Floats:
    """The weight that fell on echoes, if they are why a bin does not fit the best direction."""
    misled = np.empty(BINS, float32)
    for f in range(BINS):
        cosine, sine = UNIT * expected[f], UNIT * expected[BINS + f]
        perfect = np.sqrt(cosine * cosine + sine * sine)  # below 1 where the model is in doubt
        misfit = kappas[f] * perfect - cosine * evidence[COSINE, f] - sine * evidence[SINE, f]
        misled[f] = min(misfit / max(perfect - UNIT * echoes[f], UNIT), kappas[f])
    return misled


@compiled
def _score(
    cues: Floats,
    weights: Floats,
    power: Floats,
    gains: Floats,
    expected: Integers,
    echoes: Integers,
) -> tuple[Floats, Floats, Floats]:
    frames, pairs = cues.shape[:2]
    rings = np.empty((pairs, expected.shape[1]), float32)
    evidence, spectrum = np.zeros((pairs, 4, BINS), float32), np.zeros(BINS, float32)
    kappas, fits, pulls = np.zeros(BINS, float32), np.empty_like(rings[0]), np.empty_like(rings[0])
    for frame in range(frames):
        for f in range(BINS):
            spectrum[f] += power[frame, f] * min(weights[frame, 0, f], float32(1))
            kappas[f] += gains[0] * weights[frame, 0, f] * (power[frame, f] > 0)
    for pair in range(pairs):
        for frame in range(frames):
            for cue in (COSINE, SINE, BALANCE):
                weight, gain = weights[frame, cue // 2], gains[cue // 2]
                for f in range(BINS):
                    evidence[pair, cue, f] += gain * weight[f] * cues[frame, pair, cue, f]
            for f in range(BINS):
                evidence[pair, 3, f] += gains[1] * weights[frame, 1, f] * (power[frame, f] > 0)
        put_product(expected[pair], evidence[pair].ravel(), fits)
        best = fits.argmax()
        misled = _on_echoes(kappas, evidence[pair], expected[pair, best], echoes[pair, best])
        put_product(echoes[pair], misled, pulls)
        for direction in range(len(fits)):
            rings[pair, direction] = UNIT * (fits[direction] - pulls[direction])
    return rings, evidence, spectrum


@compiled_nogil
def _hear(
    spectra: Complexes,
    memory: Floats,
    network: Network,
    pairs: Integers,
    gains: Floats,
    expected: Integers,
    echoes: Integers,
) -> list[Any]:
    """The parts of each step's `Heard`."""
    steps = []
    for first in range(0, len(spectra), FRAMES):
        cues, features, power = analyse(spectra[first : first + FRAMES], pairs, memory)
        weights, log_odds, trust = judge(network, features)
        verdict = (weights, log_odds, trust) if power[-1, 0] else (weights, _SILENT_LOG_ODDS, 0.0)
        rings, evidence, spectrum = _score(cues, weights, power, gains, expected, echoes)
        steps.append((verdict, (rings, evidence, spectrum, power)))
    return steps


class Hearing:
    """Turns the steps that its `framer` cuts into likelihoods."""

    def __init__(
        self,
        model: HeadModel,
        sample_rate: float,
        listen_for: ListenFor = "speech",
        cues: Collection[Cue] = ("itd", "ild"),
    ) -> None:
        channels = len(model.positions_m)
        self.framer = Framer(sample_rate, channels)
        self.use(model)
        pairs = len(self.templates.pairs)
        self._network = make_network(shipped(listen_for), self.templates.traits)
        self._memory = blank_memory(channels, pairs)
        # Pairs share microphones and echoes, so each one more adds less than the first.
        self._gains = np.array(["itd" in cues, "ild" in cues], float32) / float32(pairs**0.5)
        self.foreheard: deque[Heard] = deque()
        """The coming steps, where a file was heard in advance."""

    def use(self, model: HeadModel) -> None:
        """Hear through a better model of the same microphones."""
        self.templates = make_templates(model, self.framer.frequencies_hz)
        expected = self.templates.expected.reshape(len(self.templates.pairs), -1, 4 * BINS)
        self._expected = np.rint(expected / UNIT).astype(np.int16)
        self._echoes = np.rint(self.templates.echoes / UNIT).astype(np.int16)

    def reset(self) -> None:
        self.framer.restart()
        self._memory[:] = self._network.state[:] = 0

    def hear(self, spectra: Complexes) -> list[Heard]:
        """Any number of whole steps."""
        model = self.templates.pairs, self._gains, self._expected, self._echoes
        steps = _hear(spectra, self._memory, self._network, *model)
        return [Heard(Verdict(*verdict), *rest) for verdict, rest in steps]

    def step(self, audio: Floats) -> Heard:
        """The next step, whose audio the framer gave."""
        if self.foreheard:
            return self.foreheard.popleft()
        return self.hear(self.framer.spectra(audio))[0]
