"""The scenes that the network learns from. The learning itself needs PyTorch, and is not run."""

import numpy as np
import pytest

from activeloc import Ears
from activeloc.geometry import Pose
from activeloc.sim.listener import Listener
from training.stage import LEAD_IN, LENGTH, Stage
from training.synthesis import RATE


def lead_s(left, right):
    """By cross-correlation, to a sixteenth of a sample."""
    size = 16 * len(left)
    correlation = np.fft.irfft(np.fft.rfft(right) * np.fft.rfft(left).conj(), size)
    return (np.fft.fftshift(correlation).argmax() - size // 2) / 16 / RATE


@pytest.mark.parametrize("seed", range(5))
def test_direct_sound_comes_from_its_place_before_and_after_a_turn(seed):
    rng = np.random.default_rng(seed)
    stage = Stage(rng, Listener(Ears.pair(0.2).model, RATE))
    place = stage.place(raised_deg=15)
    stage.turn(RATE, stage.pan_deg[0] + 70)
    whole, direct = place.play(rng.standard_normal(LEAD_IN + LENGTH, np.float32), parts=2)
    toward = place.vector_m / np.linalg.norm(place.vector_m)
    for start in 0, 3 * RATE:
        leftward = toward @ Pose(stage.pan_deg[start]).axes()[:, 1]
        heard_s = lead_s(*direct[:, start : start + RATE // 2])
        assert heard_s == pytest.approx(0.2 * leftward / 343, abs=5e-6)
    assert whole.std() > direct.std()
