import numpy as np
import pytest

from activeloc.geometry import wrap
from activeloc.hearing.reliability import Verdict
from activeloc.hearing.spectra import STEP_S
from activeloc.inference.belief import Belief, likelihood_ratio
from activeloc.inference.grid import AZIMUTHS_DEG, ROWS
from activeloc.inference.prior import make_prior
from activeloc.inference.talkers import Talkers


def after(*steps):
    """Each talker's azimuth by id, after steps of (azimuth, spread, trust)."""
    belief, talkers = Belief(make_prior("uniform")), Talkers()
    for index, (azimuth_deg, spread_deg, trust) in enumerate(steps):
        scores = np.float32(-0.5 * (wrap(AZIMUTHS_DEG - azimuth_deg) / spread_deg) ** 2)
        ratio = likelihood_ratio(np.tile(scores, ROWS), trust)
        belief.update(Verdict(None, 5.0, trust), ratio)
        talkers.update(ratio, trust, belief, 0.0, index * STEP_S)
    return {one.id: one.azimuth_deg for one in talkers.recent(index * STEP_S, 0.0)}


def test_a_second_voice_does_not_draw_the_first_talker_away():
    found = after(*[(-25, 3, 0.3)] * 3, *[(40, 3, 0.9)] * 20)
    assert found == pytest.approx({1: -25, 2: 40}, abs=1)


def test_someone_who_took_a_step_keeps_their_name():
    assert after(*[(20, 1.5, 0.9)] * 10, *[(33, 1.5, 0.9)] * 5) == {1: pytest.approx(33, abs=1)}
