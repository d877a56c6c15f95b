from typing import TYPE_CHECKING

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtri

from activeloc.geometry import wrap
from activeloc.sim.evaluation import Guess
from activeloc.sim.evaluation.methods import Adapter
from activeloc.sim.evaluation.scoring import Scorer, Voice

if TYPE_CHECKING:  # as a user's method may have it
    from numpy.typing import NDArray

TIMES_S = np.arange(400) / 100


class Told:
    def update(self, block: NDArray, guess):
        return guess


def score(guess, pan_deg, voices, times_s=TIMES_S):
    """Each of the three is a function of time."""
    scorer, adapter = Scorer(facing_deg=10, settle_s=0.5), Adapter(Told(), 16_000, None)
    for time_s in times_s:
        estimate = adapter.update(np.zeros((1, 2)), time_s=time_s, guess=guess(time_s))
        scorer.add(time_s, estimate, pan_deg(time_s), voices(time_s))
    return scorer.measures(steered=True, uncertain=adapter.states_uncertainty)


def path(*points):
    return lambda time_s: float(np.interp(time_s, *np.transpose(points)))


def from_one_second(azimuth_deg):
    return lambda time_s: [Voice(0, azimuth_deg)] if time_s >= 1 else []


def test_a_steady_turn_scores_as_worked_out_by_hand():
    def guess(time_s):
        return None if time_s < 0.75 else -100 if time_s < 1.4 else 63

    found = score(guess, path((1.5, 0), (2.1, 60)), from_one_second(60))
    assert found == pytest.approx(
        {
            "error_deg": 3,
            "median_error_deg": 3,
            "lateral_error_deg": 3,
            "front_back_share": 0,
            "noticed_share": 1,
            "false_alarm_share": 0.25,
            "time_to_face_s": 1,
            "faced_share": 1,
            "facing_share": 2 / 3,
            "false_turns": 0,
            "travel_deg": 60,
        },
        abs=0.011,
    )


@given(st.floats(-180, 180), st.floats(-70, 70))
def test_the_mirror_image_about_the_ears_is_a_confusion(pan_deg, relative_deg):
    voices = from_one_second(wrap(pan_deg + 180 - relative_deg))
    found = score(lambda _: pan_deg + relative_deg, lambda _: pan_deg, voices, TIMES_S[::20])
    assert found["front_back_share"] == 1
    assert found["lateral_error_deg"] == pytest.approx(0, abs=1e-3)
    assert found["error_deg"] == pytest.approx(180 - 2 * abs(relative_deg), abs=1e-3)


def test_passing_a_talker_is_not_facing_them():
    found = score(lambda _: 0, path((1, 0), (1.5, 170)), from_one_second(60))
    assert (found["faced_share"], found["false_turns"]) == (0, 1)
    assert found["time_to_face_s"] == pytest.approx(3, abs=0.02)


def test_a_turn_in_silence_is_false_and_jitter_is_not():
    found = score(lambda _: 0, path((1, 0), (1.2, 40), (2, 40), (2.1, 35)), lambda _: [])
    assert found == {"false_alarm_share": 1, "false_turns": 1, "travel_deg": 45}


def test_of_two_at_once_the_nearer_counts():
    found = score(lambda _: 179, lambda _: 0, lambda _: [Voice(1, 0), Voice(0, -178)])
    assert (found["error_deg"], found["facing_share"]) == (3, 1)


@pytest.mark.parametrize(("true_spread_deg", "covered"), [(10, 0.9), (20, 0.589)])
@pytest.mark.parametrize("cells", [72, 360])
def test_coverage_and_width_are_those_of_a_gaussian(true_spread_deg, covered, cells):
    posterior = np.exp(-0.5 * (wrap(np.arange(cells) * 360 / cells - 180 - 175) / 10) ** 2)
    times_s = np.arange(1000) / 2
    offsets_deg = true_spread_deg * ndtri((np.arange(1000) + 0.5) / 1000)
    found = score(
        lambda _: Guess(175, True, posterior),
        lambda _: 0,
        lambda time_s: [Voice(0, wrap(175 + offsets_deg[round(2 * time_s)]))],
        times_s,
    )
    assert found["covered_90_share"] == pytest.approx(covered, abs=0.02)
    assert found["region_90_deg"] == pytest.approx(2 * 1.645 * 10, abs=1)


def test_a_flat_belief_is_honest_but_wide():
    found = score(lambda _: Guess(0, True, np.ones(7)), lambda _: 0, from_one_second(33))
    assert found["region_90_deg"] == pytest.approx(324)
    assert found["covered_90_share"] == pytest.approx(0.9)


def test_a_turn_that_the_end_cuts_short_is_neither_missed_nor_quick():
    def voices(time_s):
        return [Voice(1, -90)] if time_s >= 3.9 else from_one_second(60)(time_s)

    found = score(lambda _: 60, path((1.5, 0), (2.1, 60)), voices)
    assert (found["faced_share"], found["time_to_face_s"]) == pytest.approx((1, 1), abs=0.011)
