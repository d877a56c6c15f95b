import numpy as np
import pytest

from activeloc.geometry import wrap
from activeloc.hearing.likelihood import Heard
from activeloc.hearing.reliability import Verdict
from activeloc.hearing.spectra import BINS, FRAMES
from activeloc.inference.belief import likelihood_ratio
from activeloc.inference.distractors import Distractors
from activeloc.inference.grid import AZIMUTHS_DEG, ROWS


def step_with(power):
    verdict = Verdict(np.full((FRAMES, 2, BINS), 0.1, np.float32), 0.0, 0.9)
    return Heard(verdict, None, None, None, np.full((FRAMES, BINS), power, np.float32))


def pointing_at(azimuth_deg):
    return np.float32(-0.5 * (wrap(AZIMUTHS_DEG - azimuth_deg) / 4) ** 2)


def hear_a_fan(distractors, azimuth_deg, steps):
    for pan_deg in np.linspace(-90, 90, steps):
        distractors.learn(step_with(1), pointing_at(azimuth_deg - pan_deg), pan_deg)
    return distractors


def kept(distractors, azimuth_deg, power=1):
    """The share of a step's evidence for its direction, in nats, that is left."""
    ratio = likelihood_ratio(np.tile(pointing_at(azimuth_deg), ROWS), 0.9)
    before = np.log(ratio.max() / ratio.min())
    distractors.discount(step_with(power), ratio)
    return np.log(ratio.max() / ratio.min()) / before


def test_only_a_fans_place_in_the_world_is_discounted():
    assert kept(Distractors(), 60) == pytest.approx(1)
    distractors = hear_a_fan(Distractors(), 60, 100)
    assert 0 < kept(distractors, 60) < 0.1
    assert kept(distractors, 30) == pytest.approx(1)


def test_a_far_louder_sound_from_there_counts():
    assert kept(hear_a_fan(Distractors(), 60, 100), 60, power=10_000) > 0.9


def test_a_fan_that_was_moved_is_forgotten():
    distractors = hear_a_fan(hear_a_fan(Distractors(), 60, 100), -20, 2000)
    assert kept(distractors, 60) == pytest.approx(1)
    assert kept(distractors, -20) < 0.1


def test_the_start_of_a_voice_is_not_learned():
    distractors = Distractors()
    for speaking in [0.01, 0.05, 0.1, 0.9] + [0.0] * 12:
        if distractors.are_alone(speaking):
            distractors.learn(step_with(1), pointing_at(60), 0)
    assert kept(distractors, 60) == pytest.approx(1)


def test_the_echo_of_a_voice_is_not_learned():
    distractors = Distractors()
    alone = [distractors.are_alone(speaking) for speaking in [0, 0.9] + [0.1] * 20]
    assert alone[0] and alone[-1]
    assert not any(alone[1:9])
