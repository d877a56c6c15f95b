"""A small causal network that says how far each bin is the direct sound of a voice.

Two layers judge each bin by its own features. Between them, a recurrent layer that hears the
whole spectrum tells voices from other sounds, and advises each band. `training/` makes the weights.
"""

from importlib.resources import files
from typing import Literal, NamedTuple

import numpy as np
from numpy import float32

from activeloc.arrays import Floats, Integers
from activeloc.compiled import compiled
from activeloc.hearing.features import SHAPE
from activeloc.hearing.products import add_product, four, put_product
from activeloc.hearing.spectra import BINS, FRAMES

ListenFor = Literal["speech", "any"]

MOST_SURE = 0.96
"""Even a clear voice can mislead, by an echo. This bounds what one step can rule out."""
BANDS = 16
PITCH_BINS = 64
"""The recurrent layer sees these lowest bins one by one."""
UNIT = float32(2**-12)
"""Weights are 16-bit multiples of this. The large ones stay so, to fit the processor's cache."""

_CENTRES = np.geomspace(BINS / 8, BINS * 9 / 8 - 1, BANDS) - BINS / 8
SPREAD = np.array([np.interp(np.arange(BINS), _CENTRES, unit) for unit in np.eye(BANDS)], float32)
"""(bands, bins): triangles, wider toward the top."""
POOL = SPREAD / (FRAMES * SPREAD.sum(axis=1, keepdims=True))


class Verdict(NamedTuple):
    """Of one step."""

    weights: Floats
    """(frames, 2, bins): those of phase and balance."""
    log_odds: float
    """That the kind of sound listened for is present."""
    trust: float
    """The probability that it is, and that the weighted cues point at it."""


class Network(NamedTuple):
    """For one head. Float layers are (outputs, inputs), the rest (inputs and a bias, outputs)."""

    describe: Floats
    bias: Floats
    judge: Floats
    weigh: Floats
    summarise: Integers
    admit: Integers
    recall: Integers
    advise: Integers
    state: Floats
    """Its memory of the sound so far."""


@compiled
def _dense(layer: Integers, inputs: Floats, least: float) -> Floats:
    out = np.zeros(layer.shape[1], float32)
    for k in range(0, len(inputs), 4):
        a, b, c, d = four(inputs, k)
        for unit in range(len(out)):
            w, x, y, z = layer[k, unit], layer[k + 1, unit], layer[k + 2, unit], layer[k + 3, unit]
            out[unit] += a * w + b * x + c * y + d * z
    for unit in range(len(out)):
        out[unit] = max((out[unit] + layer[-1, unit]) * UNIT, float32(least))
    return out


@compiled
def _each_bin(layer: Floats, inputs: Floats, bias: Floats, out: Floats) -> None:
    add_product(layer, inputs, out)
    for unit in range(len(out)):
        for f in range(BINS):
            out[unit, f] = max(out[unit, f] + bias[unit, f], float32(0))


@compiled
def _overview(hidden: Floats, features: Floats) -> Floats:
    """The mean of each hidden unit in each band, then the lowest bins' levels."""
    width = hidden.shape[1]
    overview = np.empty(width * BANDS + FRAMES * PITCH_BINS, float32)
    summed = np.empty(BINS, float32)
    for unit in range(width):
        for f in range(BINS):
            summed[f] = hidden[0, unit, f] + hidden[1, unit, f]
        put_product(POOL, summed, overview[unit * BANDS :])
    for frame in range(FRAMES):
        for f in range(PITCH_BINS):
            overview[width * BANDS + frame * PITCH_BINS + f] = features[frame, SHAPE, f]
    return overview


@compiled
def _sigmoid(x: float32) -> float32:
    return float32(1) / (float32(1) + float32(np.exp(min(-x, float32(30)))))


@compiled
def _remember(state: Floats, heard: Floats, recalled: Floats) -> None:
    """One step of a gated recurrent unit."""
    size = len(state)
    for unit in range(size):
        reset = _sigmoid(heard[unit] + recalled[unit])
        keep = _sigmoid(heard[size + unit] + recalled[size + unit])
        drive = heard[2 * size + unit] + reset * recalled[2 * size + unit]
        fresh = float32(2) * _sigmoid(float32(2) * drive) - float32(1)
        state[unit] = fresh + keep * (state[unit] - fresh)


@compiled
def judge(layers: Network, features: Floats) -> tuple[Floats, float, float]:
    """The parts of one step's `Verdict`."""
    width, state = len(layers.describe), layers.state
    hidden, judged = (
        np.zeros((FRAMES, width, BINS), float32),
        np.zeros((FRAMES, width, BINS), float32),
    )
    for frame in range(FRAMES):
        _each_bin(layers.describe, features[frame], layers.bias, hidden[frame])
    summary = _dense(layers.summarise, _overview(hidden, features), 0.0)
    heard, recalled = _dense(layers.admit, summary, -np.inf), _dense(layers.recall, state, -np.inf)
    _remember(state, heard, recalled)

    verdict, advice = _dense(layers.advise, state, -np.inf), np.zeros((width, BINS), float32)
    add_product(verdict[:-2].reshape(width, BANDS), SPREAD, advice)
    weights = np.zeros((FRAMES, 2, BINS), float32)
    for frame in range(FRAMES):
        _each_bin(layers.judge, hidden[frame], advice, judged[frame])
        add_product(layers.weigh, judged[frame], weights[frame])
        for cue, scale in enumerate((float32(0.25), float32(1))):
            for f in range(BINS):
                score = weights[frame, cue, f] + layers.weigh[cue, width]
                positive = score + np.sqrt(score * score + float32(1))
                weights[frame, cue, f] = scale * positive * positive
    return weights, verdict[-2], MOST_SURE * float(_sigmoid(verdict[-2]) * _sigmoid(verdict[-1]))


def shipped(listen_for: ListenFor) -> dict[str, Integers]:
    with (files(__package__) / f"{listen_for}.npz").open("rb") as file:
        return dict(np.load(file))


def make_network(weights: dict[str, Integers], traits: Floats) -> Network:
    describe, head, frequency, *late = (
        UNIT * weights[name] for name in ("describe", "head", "frequency", "judge", "weigh")
    )
    large = (weights[name] for name in ("summarise", "admit", "recall", "advise"))
    state = np.zeros(len(weights["recall"]) - 1, float32)
    return Network._make([describe, head @ traits + frequency @ SPREAD, *late, *large, state])
