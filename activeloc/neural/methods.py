"""The models as methods for a suite. Each is the Localizer with one stage given to neurons."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from activeloc.arrays import Floats, Samples
from activeloc.ears import Ears
from activeloc.errors import require_between
from activeloc.geometry import wrap
from activeloc.inference.belief import Belief
from activeloc.inference.filter import ToWorld
from activeloc.inference.fusion import Fusion
from activeloc.inference.grid import AZIMUTHS_DEG, LOBE, Bearing, blur
from activeloc.inference.prior import Prior
from activeloc.localizer import Localizer
from activeloc.neural import colliculus, frames, owl, poisson, som
from activeloc.sim.evaluation.methods import Guess

LOBE_DEG = np.arange(-2.0 * LOBE, 2 * LOBE + 1)
"""Offsets from the direction heard, which leave out its mirror image."""

Percept = Callable[[Floats, float, float], tuple[float, float]]
"""From the belief over `LOBE_DEG`, a face's offset and the chance that its lips make the voice, to
the sound's offset and the chance of a common cause."""


class Poisson(Localizer):
    """Spikes summed to a bound take the place of the recursive belief."""

    def __init__(
        self,
        ears: Ears,
        sample_rate: float,
        *,
        spikes_per_nat: float = poisson.SPIKES_PER_NAT,
        **settings: Any,
    ) -> None:
        require_between("spikes_per_nat", spikes_per_nat, 0.01, 1e6)
        self._code = poisson.Code(np.random.default_rng(0), spikes_per_nat)
        super().__init__(ears, sample_rate, **settings)

    def _new_belief(self, prior: Prior) -> Belief:
        return poisson.Accumulator(prior, self._code)


class GainField(Localizer):
    """Products of spikes turn each likelihood from the head's frame to the body's."""

    def _new_to_world(self) -> ToWorld:
        return partial(frames.to_world, np.random.default_rng(0))


class Owl:
    """A population vector reads the belief, with a prior that turns with the head. It is blind."""

    def __init__(
        self,
        ears: Ears,
        sample_rate: float,
        *,
        prior_deg: float = owl.PRIOR_DEG,
        **settings: Any,
    ) -> None:
        require_between("prior_deg", prior_deg, 1, 360)
        self._localizer = Localizer(ears, sample_rate, **settings)
        self._tectum = owl.Tectum(np.random.default_rng(0), prior_deg)

    def update(self, block: Samples, **pose: Any) -> Guess:
        heard = self._localizer.update(block, **pose)
        preferred_deg = heard.pan_deg + self._tectum.preferred_deg
        likelihood = np.interp(preferred_deg, heard.grid_deg, heard.posterior, period=360)
        return Guess(heard.pan_deg + float(self._tectum.estimate_deg(likelihood)), heard.active)


class Colliculus(Localizer):
    """The collicular network joins sight to sound. Lips that fit the voice are its congruence."""

    def _new_fusion(self) -> Fusion:
        return _NeuralFusion(self._percept, reach_deg=45)

    @staticmethod
    def _percept(heard: Floats, face_deg: float, lips: float) -> tuple[float, float]:
        sound = colliculus.SOUND * heard @ colliculus.hill(LOBE_DEG, colliculus.SOUND_DEG)
        light = colliculus.LIGHT * colliculus.hill(face_deg, colliculus.LIGHT_DEG)
        ear, eye = colliculus.reared().perceive(sound, light, congruence=lips)
        overlap = ear @ eye / np.linalg.norm(ear) / np.linalg.norm(eye)
        return float(colliculus.place_deg(ear)), float(overlap)


class Som(Localizer):
    """The self-organised map joins sight to sound, whenever lips in its span fit the voice."""

    def _new_fusion(self) -> Fusion:
        return _NeuralFusion(partial(self._percept, np.random.default_rng(0)), som.SPAN_DEG)

    @staticmethod
    def _percept(
        rng: np.random.Generator, heard: Floats, face_deg: float, lips: float
    ) -> tuple[float, float]:
        if lips < 0.5:
            return 0.0, 0.0
        rates = np.hstack([heard @ som.EAR.rates(LOBE_DEG), som.EYE.rates(face_deg)])
        grown = som.reared(som.EAR, som.EYE)
        return float(grown.respond(rng.poisson(rates)) @ grown.places_deg), lips


class _NeuralFusion(Fusion):
    """Centres a map on the sound, shows it the likeliest lips, and moves the belief as it says."""

    def __init__(self, percept: Percept, reach_deg: float) -> None:
        super().__init__()
        self._percept, self._reach_deg = percept, reach_deg

    def fuse(
        self, heard: Floats, prior: Floats, bearing: Bearing, time_s: float
    ) -> tuple[Floats, Bearing, float]:
        super().fuse(heard, prior, bearing, time_s)  # only to bring `faces` up to date
        centre_deg = bearing.azimuth_deg
        faces = [(face.lips, wrap(face.azimuth_deg - centre_deg)) for face in self.faces]
        if not (near := [face for face in faces if abs(face[1]) < self._reach_deg]):
            return heard, bearing, 0.0
        lips, face_deg = max(near)
        lobe = np.interp(centre_deg + LOBE_DEG, AZIMUTHS_DEG, heard.sum(axis=0), period=360)
        pull_deg, common_cause = self._percept(lobe / lobe.sum(), face_deg, float(expit(lips)))
        pulled = bearing._replace(azimuth_deg=wrap(centre_deg + pull_deg))
        return blur(heard, pull_deg, 0.0), pulled, common_cause
