"""Sound, sight and gaze together, in closed loop."""

import numpy as np
import pytest

from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation
from activeloc.vision.model import NAME


def resting(poses_deg):
    """Over the last second, since after a pause the head may twitch to listen behind itself."""
    return np.median(poses_deg[-30:], axis=0)


def poses(start_tilt_deg=0, **scene):
    head = {"start_tilt_deg": start_tilt_deg, "tilt_limits_deg": [-40, 40]}
    usual = {"duration_s": 5, "pause_s": 0, "head": head, "camera": {}}
    simulation = Simulation(validate(Scene, usual | scene, None))
    return np.array([simulation.head.true_pose(tick.block.time_s) for tick in simulation.ticks()])


@pytest.mark.parametrize("start_tilt_deg", [-30, 0, 30])
@pytest.mark.parametrize("talker_deg", [(50, 30), (-110, -30)])
def test_the_head_finds_a_talker_above_or_below_its_view(talker_deg, start_tilt_deg):
    talker = dict(zip(("azimuth_deg", "elevation_deg"), talker_deg, strict=True))
    assert resting(poses(start_tilt_deg, talkers=[talker])) == pytest.approx(talker_deg, abs=3)


def test_it_does_so_with_the_real_detector(data):
    talker = {"azimuth_deg": 45, "elevation_deg": 30, "face": str(data / "faces/lrwp9a.mpg")}
    camera = {"kind": "drawn", "face_model": str(data / "models" / NAME)}
    assert resting(poses(talkers=[talker], camera=camera)) == pytest.approx((45, 30), abs=3)


def test_it_looks_once_for_a_loudspeaker_and_then_rests():
    loudspeaker = {"sound": "john", "azimuth_deg": 40, "level_db": 60}
    _, tilts_deg = poses(noises=[loudspeaker], duration_s=10).T
    assert np.ptp(tilts_deg) > 50
    assert np.abs(tilts_deg[len(tilts_deg) // 2 :]).max() < 2


def test_it_remembers_how_tall_each_talker_is():
    talkers = [{"azimuth_deg": 60, "elevation_deg": -30}, {"azimuth_deg": -30, "elevation_deg": 30}]
    turns = poses(talkers=talkers, turn_s=4, duration_s=9.7)
    assert resting(turns[: round(8 / 0.032)]) == pytest.approx((-30, 30), abs=3)
    assert resting(turns) == pytest.approx((60, -30), abs=3)
