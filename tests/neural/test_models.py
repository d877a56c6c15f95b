import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activeloc.geometry import wrap
from activeloc.hearing.reliability import Verdict
from activeloc.inference.grid import AZIMUTHS_DEG, ROWS, blur
from activeloc.inference.prior import make_prior
from activeloc.neural import colliculus, frames, som
from activeloc.neural.curves import bell, distribution, log_bell, vector_deg
from activeloc.neural.owl import Tectum
from activeloc.neural.poisson import Accumulator, Code

azimuths = st.floats(-180, 180)


def rng():
    return np.random.default_rng(0)


def ratio_of(*azimuths_deg):
    lobes = bell(azimuths_deg, 4).sum(axis=0)
    return np.tile(0.05 + 0.95 * lobes / lobes.mean(), (ROWS, 1)).astype(np.float32)


@given(azimuths, st.floats(3, 8), st.floats(3, 8))
def test_summed_spikes_give_the_product_of_two_gaussians(centre_deg, ear_deg, eye_deg):
    code = Code(rng(), spikes_per_nat=1e5)
    spikes = code.spikes(log_bell([centre_deg, centre_deg + 6], [ear_deg, eye_deg])).sum(axis=0)
    posterior = distribution(code.log_likelihood(spikes))
    mean_deg = centre_deg + 6 * ear_deg**2 / (ear_deg**2 + eye_deg**2)
    offsets_deg = wrap(AZIMUTHS_DEG - mean_deg)
    assert posterior @ offsets_deg == pytest.approx(0, abs=0.1)
    assert posterior @ offsets_deg**2 == pytest.approx(1 / (ear_deg**-2 + eye_deg**-2), rel=0.05)


def test_the_bound_lets_a_new_talker_catch_up_and_silence_forgets():
    belief = Accumulator(make_prior("uniform"), Code(rng()))
    for azimuth_deg, steps in ((40, 300), (-100, 6)):
        for _ in range(steps):
            belief.update(Verdict(None, 5.0, 0.9), ratio_of(azimuth_deg))
        assert vector_deg(belief.direction.sum(axis=0)) == pytest.approx(azimuth_deg, abs=2)
    belief.wait(2000)
    assert belief.direction == pytest.approx(belief.prior.density, rel=0.01)


@given(azimuths, azimuths, st.floats(1, 50), st.floats(1, 50))
def test_the_gain_field_adds_angles_and_variances(head_deg, pan_deg, head_count, pan_count):
    head, pan = distribution(log_bell([head_deg, pan_deg], 10))
    body = frames.normalised(head_count * head, pan_count * pan)
    assert wrap(vector_deg(body) - head_deg - pan_deg) == pytest.approx(0, abs=1e-6)
    assert 1 / body.sum() == pytest.approx(1 / head_count + 1 / pan_count)


@given(azimuths, st.floats(0, 10))
def test_the_gain_field_turns_mirror_images_as_the_filter_does(pan_deg, spread_deg):
    ratio = ratio_of(30, 150)
    turned = frames.to_world(rng(), ratio, pan_deg, spread_deg)
    assert np.abs(turned - blur(ratio, pan_deg, spread_deg)).mean() < 0.1  # spiking noise


def test_the_gain_field_passes_on_a_flat_likelihood():
    assert (frames.to_world(rng(), np.ones((ROWS, 360), np.float32), 20.0, 1.0) == 1).all()


@given(st.floats(-40, 40), st.floats(5, 30))
def test_the_population_vector_shrinks_as_a_gaussian_posterior_does(heard_deg, noise_deg):
    tectum = Tectum(rng(), prior_deg=20, neurons=5000)
    expected_deg = heard_deg * 20**2 / (20**2 + noise_deg**2)
    likelihood = bell(heard_deg, noise_deg, tectum.preferred_deg)
    assert tectum.estimate_deg(likelihood) == pytest.approx(expected_deg, abs=0.5)


@pytest.mark.parametrize("place_deg", [-85, 0, 40])
def test_the_colliculus_joins_near_congruent_stimuli_anywhere(place_deg):
    def pull_deg(apart_deg, congruence=1):
        sound = colliculus.SOUND * colliculus.hill(place_deg, colliculus.SOUND_DEG)
        light = colliculus.LIGHT * colliculus.hill(place_deg + apart_deg, colliculus.LIGHT_DEG)
        ear = colliculus.reared().perceive(sound, light, congruence).ear
        return colliculus.place_deg(ear) - place_deg

    assert 7 < pull_deg(10) < 10
    assert abs(pull_deg(35)) < 1
    assert abs(pull_deg(10, congruence=0)) < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_a_map_makes_neighbours_alike_and_ignores_a_broken_sense(seed):
    random = np.random.default_rng(seed)
    azimuths_deg = random.uniform(-30, 30, 4000)
    spikes = random.poisson(np.hstack([som.EYE.rates(azimuths_deg), np.full((4000, 5), 4)]))
    grown = som.Map(spikes, random)
    grown.survey(spikes, azimuths_deg)
    assert np.median(np.abs(np.diff(grown.places_deg))) < 2  # it may fold, as any such map
    assert np.std(grown.respond(spikes) @ grown.places_deg - azimuths_deg) < 2.5
