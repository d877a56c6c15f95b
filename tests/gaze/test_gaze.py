import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activeloc import Estimate, Gaze, InputError
from activeloc.estimate import Talker
from activeloc.geometry import wrap

GRID = np.arange(-180.0, 180)


def believing(
    *azimuths_deg, pan_deg=0.0, time_s=0.0, active=True, talkers=(), spread_deg=3, up_deg=0
):
    posterior = sum(np.exp(-0.5 * (wrap(GRID - a) / spread_deg) ** 2) for a in azimuths_deg)
    return Estimate(
        time_s, active, float(azimuths_deg[0]), spread_deg, up_deg, 3.0, 0.0, pan_deg, 0.0, talkers,
        GRID, posterior / posterior.sum(),
    )  # fmt: skip


def test_it_faces_a_talker_and_holds_still_in_silence():
    gaze = Gaze()
    assert gaze.update(believing(50, pan_deg=12, active=False)) == (12, 0)
    assert gaze.update(believing(50, up_deg=20)) == (50, 20)
    assert gaze.update(believing(-70, active=False)) == (50, 20)


def test_it_ignores_jitter_but_corrects_a_lasting_error():
    gaze, rng = Gaze(), np.random.default_rng(0)
    gaze.update(believing(50))
    for step in range(200):
        assert gaze.update(believing(rng.normal(50, 1), time_s=step * 0.032)).pan_deg == 50
    goals = [gaze.update(believing(53, time_s=step * 0.032)) for step in range(200, 230)]
    assert goals[-1].pan_deg == 53


@given(
    st.floats(-200, 0), st.floats(0, 200),
    st.lists(st.tuples(*[st.floats(-180, 179)] * 3), min_size=1, max_size=8),
)  # fmt: skip
def test_it_never_leaves_its_limits(right, left, moments):
    gaze = Gaze((right, left), (-10, 20))
    for time_s, (first, second, pan_deg) in enumerate(moments):
        goal = gaze.update(
            believing(first, second, pan_deg=pan_deg, time_s=time_s, up_deg=first / 2)
        )
        assert right <= goal.pan_deg <= left
        assert -10 <= goal.tilt_deg <= 20


@pytest.mark.parametrize("limit", [90, 180])
def test_a_talker_right_behind_does_not_swing_the_head(limit):
    gaze = Gaze((-limit, limit))
    goals = [gaze.update(believing(azimuth)).pan_deg for azimuth in (177, -178, 179, -177)]
    assert min(goals) >= min(limit, 177)
    assert gaze.update(believing(-120)).pan_deg == max(-120, -limit)


def test_in_doubt_it_turns_the_way_that_both_directions_lie():
    assert 25 <= Gaze((-180, 180)).update(believing(40, 140)).pan_deg <= 140


def test_in_doubt_between_ahead_and_behind_it_takes_a_short_look_aside():
    gaze = Gaze()
    goal = gaze.update(believing(0, 180))
    assert 5 < abs(goal.pan_deg) < 20
    assert gaze.update(believing(180, 0, pan_deg=goal.pan_deg / 2)) == goal
    assert gaze.update(believing(0, pan_deg=goal.pan_deg)).pan_deg == 0


def test_when_the_voice_ends_during_a_look_it_faces_the_likelier_direction():
    gaze = Gaze()
    aside_deg = gaze.update(believing(0, 0, 180)).pan_deg
    assert abs(aside_deg) > 5
    silent = believing(0, 0, 180, pan_deg=aside_deg, active=False)
    assert gaze.update(silent).pan_deg == 0
    assert gaze.update(believing(70, active=False)).pan_deg == 0


def test_a_look_that_settled_nothing_is_followed_by_another():
    gaze = Gaze()
    pan_deg = gaze.update(believing(-12, -168)).pan_deg
    still_in_doubt = pan_deg - 12, pan_deg - 168
    assert gaze.update(believing(-20, -176, pan_deg=pan_deg, time_s=0.2)).pan_deg == pan_deg
    assert gaze.update(believing(*still_in_doubt, pan_deg=pan_deg, time_s=1)).pan_deg != pan_deg


def test_after_a_pause_it_checks_for_someone_right_behind():
    gaze = Gaze()
    gaze.update(believing(30))
    goal = gaze.update(believing(*[30] * 50, -150, pan_deg=30, time_s=1))
    assert 2 < abs(goal.pan_deg - 30) < 5


def test_it_keeps_to_an_interrupted_talker_until_they_yield():
    gaze = Gaze()
    gaze.update(believing(40, time_s=1, talkers=(Talker(1, 40, 0, 1),)))
    both = Talker(2, -40, 1.2, 2), Talker(1, 40, 0, 1.9)
    gaze.update(believing(40, time_s=1.9, talkers=both))
    assert gaze.update(believing(-40, pan_deg=35, time_s=2, talkers=both)).pan_deg == 40
    yielded = Talker(2, -40, 1.2, 2.8), Talker(1, 40, 0, 1.9)
    assert gaze.update(believing(-40, pan_deg=40, time_s=2.8, talkers=yielded)).pan_deg == -40


def test_a_faint_trace_of_the_last_talker_does_not_hold_it():
    gaze = Gaze()
    gaze.update(believing(40, time_s=1, talkers=(Talker(1, 40, 0, 1),)))
    both = Talker(2, -40, 1.2, 2), Talker(1, 40, 0, 1.9)
    assert gaze.update(believing(-40, time_s=2, talkers=both)).pan_deg == -40


def test_a_belief_that_is_slow_to_leave_the_last_talker_does_not_hold_it():
    gaze = Gaze()
    gaze.update(believing(40, time_s=1.5, talkers=(Talker(1, 40, 0, 1), Talker(2, -40, 1.2, 1.5))))
    both = Talker(2, -40, 1.2, 1.6), Talker(1, 40, 0, 1)
    assert gaze.update(believing(-40, pan_deg=40, time_s=1.6, talkers=both)).pan_deg == -40


def test_it_ignores_what_does_not_matter():
    gaze = Gaze(importance={70: 0})
    assert gaze.update(believing(72)).pan_deg == 0
    assert gaze.update(believing(30)).pan_deg == 30


def test_confidence_bounds_the_evidence_for_a_turn():
    vague = believing(60, spread_deg=35)
    assert Gaze(confidence=0.3).update(vague).pan_deg > 30
    assert Gaze(confidence=0.9).update(vague).pan_deg == 0


def test_the_application_overrules_it():
    gaze = Gaze()
    gaze.look_at(-120, 10)
    assert gaze.update(believing(50)) == (-90, 10)
    gaze.hold()
    assert gaze.update(believing(50, pan_deg=-33)) == (-33, 0)
    gaze.follow()
    assert gaze.update(believing(50)).pan_deg == 50


@pytest.mark.parametrize("limits", [(90, -90), (0, np.nan), (0, 1, 2)])
def test_impossible_limits_are_refused(limits):
    with pytest.raises(InputError, match="pan_limits_deg"):
        Gaze(limits)
