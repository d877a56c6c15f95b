"""What the network is given for an example, and how its answer is marked."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from activeloc.arrays import Floats
from activeloc.geometry import angles_deg, wrap
from activeloc.hearing.cues import analyse, blank_memory
from activeloc.hearing.heads import HeadModel
from activeloc.hearing.rings import RING_DEG
from activeloc.hearing.spectra import BINS, FIRST_BIN, FRAMES, Framer
from activeloc.hearing.templates import Templates, make_templates
from activeloc.inference.prior import CHANGE
from training.examples import Example
from training.stage import STEPS
from training.synthesis import RATE

HANGOVER_STEPS = 6
"""A pause this short is still speech."""
_FRAMER = Framer(RATE, 2)


class Lesson(NamedTuple):
    features: Tensor
    traits: Tensor
    cues: Tensor
    expected: Tensor
    ring_index: Tensor
    """(steps, ring): where each direction in the room lies on the head's ring."""
    direct: Tensor
    """The share of each bin that is wanted, direct sound."""
    speaking: Tensor
    now: Tensor
    """(steps, ring): credit for each direction, around the step's loudest source."""
    contest: Tensor
    """How much that counts: most in overlapping speech, where the filter follows only one."""
    latest: Tensor
    """(steps, ring): credit around the sources that sounded last."""


@cache
def _templates(model: HeadModel) -> Templates:
    return make_templates(model, _FRAMER.frequencies_hz)


def _spectra(audio: Floats) -> Floats:
    whole = np.vstack([_FRAMER.lead_in, audio], dtype=np.float32)
    return _FRAMER.spectra(np.ascontiguousarray(whole))


def _credit(example: Example) -> Floats:
    """(sources, steps, ring): peaks at each source and at its mirror image, which is no error."""
    azimuth_deg, elevation_deg = (angle[:, None] for angle in angles_deg(example.vectors_m))
    pan_deg = example.pan_deg - example.pan_deg[0]
    sine = np.sin(np.radians(azimuth_deg - example.pan_deg)) * np.cos(np.radians(elevation_deg))
    lateral_deg = np.degrees(np.arcsin(sine))[..., None]
    heard_deg = 90 - np.abs(wrap(RING_DEG - pan_deg[:, None] - 90))
    miss = ((heard_deg - lateral_deg) ** 2).astype(np.float32)
    return np.exp(-np.minimum(miss / (2 * 2.2**2), 30)) + 0.1 * np.exp(
        -np.minimum(miss / (2 * 6**2), 30)
    )


def prepare(example: Example) -> Lesson:
    templates = _templates(example.head.assumed)
    cues, features, power = analyse(_spectra(example.audio), templates.pairs, blank_memory(2, 1))
    direct, rest = (
        (np.abs(_spectra(part)[..., FIRST_BIN : FIRST_BIN + BINS]) ** 2).sum(axis=1)
        for part in (example.direct, example.clean - example.direct)
    )
    audible = (power > 0).reshape(STEPS, -1).any(axis=1)
    sounding = example.sounding * audible
    lately = ndimage.maximum_filter1d(
        sounding, HANGOVER_STEPS + 1, origin=HANGOVER_STEPS // 2, mode="constant"
    )
    speaking = lately.max(axis=0)
    last_speech = np.maximum.accumulate(np.arange(STEPS) * (speaking > 0))
    known = (np.cumsum(sounding, axis=1) > 2) * lately
    credit = _credit(example)
    turn_deg = example.pan_deg - example.pan_deg[0]
    turn = np.round(turn_deg / (RING_DEG[1] - RING_DEG[0])).astype(int)
    tensor = torch.from_numpy
    return Lesson(
        features=tensor(features).bfloat16().movedim(1, 0).reshape(-1, STEPS, FRAMES, BINS),
        traits=tensor(templates.traits),
        cues=tensor(cues).view(STEPS, FRAMES, 3, BINS).permute(2, 0, 1, 3).contiguous(),
        expected=tensor(templates.expected[0]),
        ring_index=tensor((np.arange(len(RING_DEG)) - turn[:, None]) % len(RING_DEG)),
        direct=tensor((direct / (direct + rest + 1e-12)) ** 2).view(STEPS, FRAMES, BINS),
        speaking=tensor(speaking * audible),
        now=tensor(credit[example.levels.argmax(axis=0), np.arange(STEPS)]),
        contest=tensor(
            sounding.max(axis=0) * np.where(lately.sum(axis=0) > 1, 8, 1).astype(np.float32)
        ),
        latest=tensor((credit * known[:, last_speech, None]).max(axis=0).astype(np.float32)),
    )


def _surprise(belief: Tensor, credit: Tensor, weight: Tensor) -> Tensor:
    weight = weight * (credit.amax(dim=-1) > 0)
    return -(torch.log((belief * credit).sum(-1) + 1e-4) * weight).sum() / (weight.sum() + 1)


def losses(
    batch: Lesson, phase: Tensor, balance: Tensor, direct: Tensor, voice: Tensor, trust: Tensor
) -> Tensor:
    """The surprise of the filter and of single steps, two cross-entropies, and wasted weight."""
    cosine, sine, level = batch.cues.unbind(1)
    weighted = [phase * cosine, phase * sine, balance * level, balance]
    observed = torch.cat([part.sum(2) for part in weighted], dim=-1)
    ring = (observed @ batch.expected.flatten(2).mT).gather(2, batch.ring_index)
    likelihood = trust[..., None] * ring.softmax(-1) + (1 - trust[..., None]) / len(RING_DEG)
    belief, beliefs = torch.full_like(ring[:, 0], 1 / len(RING_DEG)), []
    for step in likelihood.unbind(1):
        belief = ((1 - CHANGE) * belief + CHANGE / len(RING_DEG)) * step
        belief = belief / belief.sum(-1, keepdim=True)
        beliefs.append(belief)
    return torch.stack([
        _surprise(torch.stack(beliefs, 1), batch.latest, 0.2 + 0.8 * batch.speaking),
        _surprise(likelihood, batch.now, batch.contest),
        binary_cross_entropy_with_logits(direct, batch.direct),
        binary_cross_entropy_with_logits(voice, batch.speaking),
        # Or the network would pick out noise whose phase happens to echo the last direction.
        (phase * (batch.direct < 0.05**2)).sum((2, 3)).mean(),
    ])  # fmt: skip
