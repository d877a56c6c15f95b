"""The compiled filter against a slow, direct evaluation of its equations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activeloc.geometry import wrap
from activeloc.hearing.reliability import Verdict
from activeloc.inference import belief as model
from activeloc.inference.grid import AZIMUTHS_DEG, CELLS, ROWS, bearing, blur, spread_about
from activeloc.inference.prior import CHANGE, ELEVATION_WEIGHTS, make_prior


def gaussian(centre_deg, spread_deg):
    weights = np.exp(-0.5 * (wrap(AZIMUTHS_DEG - centre_deg) / spread_deg) ** 2)
    return weights / weights.sum(axis=-1, keepdims=True)


def test_the_filter_follows_its_equations():
    rng, prior = np.random.default_rng(0), make_prior("frontal")
    fast, fresh = model.Belief(prior), model.FIRST_GAIT[:, None, None] * prior.density.astype(float)
    shifts = np.array([np.roll(np.eye(CELLS), cells, axis=1) for cells in range(-2, 3)])
    strides = np.einsum("gs,sab->gab", model.STRIDES, shifts)
    slow = fresh
    for step in range(40):
        pan_deg, spread_deg, voiced = rng.uniform(-400, 400), rng.uniform(1, 8), rng.random()
        talker_deg = step + 100 * (step > 25) - pan_deg
        scores = rng.uniform(0, 30) * np.cos(np.radians(AZIMUTHS_DEG - talker_deg))
        scores = scores + rng.normal(size=(ROWS, CELLS))

        ratio = model.likelihood_ratio(np.float32(scores.ravel()), voiced)
        fast.update(Verdict(None, 0.0, voiced), blur(ratio, pan_deg, spread_deg))

        likelihood = np.exp(scores)
        likelihood = 1 - voiced + voiced * likelihood / (ELEVATION_WEIGHTS @ likelihood).mean()
        averaged = likelihood @ gaussian((AZIMUTHS_DEG + pan_deg)[:, None], spread_deg)
        slow = slow * (ELEVATION_WEIGHTS / slow.sum(axis=(0, 2)))[:, None] ** model.LEVELLING
        moved = np.einsum("hg,hra->gra", model.GAITS, slow / slow.sum()) @ strides
        slow = ((1 - CHANGE) * moved + CHANGE * fresh) * averaged
        slow /= slow.sum()
        assert np.abs(fast.direction - slow.sum(axis=0)).sum() < 0.01


def test_waiting_is_like_many_steps_of_silence():
    beliefs = [model.Belief(make_prior("uniform")) for _ in range(2)]
    for belief in beliefs:
        belief.update(Verdict(None, 5.0, 0.9), np.float32(np.tile(gaussian(40, 10), (ROWS, 1))))
    beliefs[0].wait(50)
    for _ in range(50):
        beliefs[1].update(Verdict(None, -5.0, 0.0), np.ones((ROWS, CELLS), np.float32))
    far = np.abs(wrap(AZIMUTHS_DEG + 140)) < 60
    assert beliefs[0].direction[:, far] == pytest.approx(beliefs[1].direction[:, far], rel=0.01)
    assert beliefs[1].speaking < 0.01


@given(st.floats(-180, 179.9), st.floats(0.8, 3))
def test_a_gaussians_centre_and_width_are_read_off_the_grid(centre_deg, spread_deg):
    marginal = gaussian(centre_deg, spread_deg)
    found = bearing(np.outer(ELEVATION_WEIGHTS, marginal), 0)
    assert wrap(found.azimuth_deg - centre_deg) == pytest.approx(0, abs=0.05)
    assert -180 <= found.azimuth_deg < 180
    assert spread_about(marginal, found.azimuth_deg) == pytest.approx(spread_deg, abs=0.25)


def test_a_learned_prior_favours_known_places_and_keeps_the_rest():
    prior = make_prior("learned")
    for _ in range(5000):
        prior.learn(np.float32(np.outer(ELEVATION_WEIGHTS, gaussian(70, 2))), 1.0, 0.0)
    around = prior.density.sum(axis=0)
    assert AZIMUTHS_DEG[around.argmax()] == 70
    assert around.sum() == pytest.approx(1)
    assert around.min() > 0.19 / CELLS
    assert prior.change < CHANGE / 2
