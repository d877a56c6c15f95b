import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import oaconvolve
from scipy.special import expit

from activeloc import Ears, Localizer
from activeloc.hearing.features import FEATURES, SHAPE
from activeloc.hearing.reliability import (
    MOST_SURE,
    PITCH_BINS,
    POOL,
    SPREAD,
    UNIT,
    judge,
    make_network,
    shipped,
)
from activeloc.hearing.spectra import BINS, FRAMES
from activeloc.hearing.templates import choose_pairs

RATE = 16_000


@pytest.mark.parametrize("listen_for", ["speech", "any"])
def test_the_compiled_network_is_the_plain_one(listen_for):
    rng = np.random.default_rng(0)
    traits = rng.random((3, BINS), np.float32)
    network = make_network(shipped(listen_for), traits)
    w = {name: array * float(UNIT) for name, array in shipped(listen_for).items()}
    state = np.zeros(len(w["recall"]) - 1)

    def dense(name, inputs):
        return np.append(inputs, 1) @ w[name]

    for features in rng.normal(0, 0.5, (10, FRAMES, FEATURES, BINS)).astype(np.float32):
        bias = w["head"] @ traits + w["frequency"] @ SPREAD
        hidden = np.maximum(w["describe"] @ features + bias, 0)
        overview = np.append(hidden.sum(axis=0) @ POOL.T, features[:, SHAPE, :PITCH_BINS])
        heard = dense("admit", np.maximum(dense("summarise", overview), 0)).reshape(3, -1)
        recalled = dense("recall", state).reshape(3, -1)
        reset, keep = expit(heard[:2] + recalled[:2])
        state = keep * state + (1 - keep) * np.tanh(heard[2] + reset * recalled[2])
        verdict = dense("advise", state)
        judged = np.maximum(w["judge"] @ hidden + verdict[:-2].reshape(-1, len(SPREAD)) @ SPREAD, 0)
        scores = w["weigh"][:, :-1] @ judged + w["weigh"][:, -1:]

        weights, log_odds, trust = judge(network, features)
        assert weights == pytest.approx(
            [[0.25], [1]] * (scores + np.hypot(scores, 1)) ** 2, rel=0.01
        )
        assert log_odds == pytest.approx(verdict[-2], abs=1e-3)
        assert trust == pytest.approx(MOST_SURE * expit(verdict[-2:]).prod(), abs=1e-3)


def others():
    time_s, rng = np.arange(3 * RATE) / RATE, np.random.default_rng(0)
    noise, on = rng.normal(size=len(time_s)), time_s > 0.5
    return {
        "claps": on * noise * np.exp(-(time_s % 0.4) / 0.01),
        "bursts": on * noise * (time_s % 0.5 < 0.2),
        "alarm": on * np.sign(np.sin(2 * np.pi * 710 * time_s)) * (time_s % 0.5 < 0.3),
        "noise": noise,
    }


@pytest.mark.parametrize("name", others())
def test_other_sounds_are_followed_only_when_asked(name):
    sound = others()[name]
    audio = np.column_stack([sound, np.roll(sound, 3)])
    audio += np.random.default_rng(1).normal(0, 0.003, audio.shape)
    heard = {}
    for listen_for in "speech", "any":
        localizer = Localizer(Ears.pair(0.15), RATE, listen_for=listen_for)
        estimates = map(localizer.update, np.split(audio, 100))
        heard[listen_for] = [estimate.azimuth_deg for estimate in estimates if estimate.active]
    assert len(heard["speech"]) < 10
    assert len(heard["any"]) > 30
    assert np.median(heard["any"]) == pytest.approx(
        np.degrees(np.arcsin(3 / RATE * 343 / 0.15)), abs=2
    )


@pytest.mark.parametrize("room", ["surrey-a", "surrey-d", "stairway-2m", "bbc"])
@pytest.mark.parametrize("seed", range(3))
def test_a_long_hum_never_becomes_a_voice(data, room, seed):
    """The network trained on clips of seconds, and its memory must not drift over a minute."""

    def read(path):
        return soxr.resample(*soundfile.read(path, dtype="float32", always_2d=True), RATE)

    rng, fan = np.random.default_rng(seed), read(next(data.glob("noise/exam/machine-fan*")))[:, 0]
    endless = np.resize(np.append(fan, fan[::-1]), 60 * RATE)[:, None]
    hum = sum(
        oaconvolve(np.roll(endless, rng.integers(len(endless))), read(path), "full", 0)[: 60 * RATE]
        for path in rng.choice(sorted((data / "rooms" / room).glob("*.wav")), 6)
    )
    localizer = Localizer(Ears.sphere(), RATE)
    assert np.mean([localizer.update(block).active for block in np.split(hum, 600)]) < 0.02


@pytest.mark.parametrize("count", range(2, 17))
def test_pairs_grow_no_faster_than_microphones(count):
    pairs = choose_pairs(np.random.default_rng(count).uniform(-0.2, 0.2, (count, 3)))
    assert len(pairs) <= 1.5 * count + 1
    assert set(pairs.ravel()) == set(range(count))
