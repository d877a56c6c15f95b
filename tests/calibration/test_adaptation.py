import numpy as np
import pytest

from activeloc import Ears, InputError, Localizer
from activeloc.calibration.adaptation import Adaptation
from activeloc.geometry import unit_vectors
from activeloc.loop import ticks
from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation

GROUP = [{"azimuth_deg": azimuth_deg} for azimuth_deg in (-40, 0, 35, -10)]


def adapted(seconds, **keys):
    scene = validate(Scene, {"talkers": GROUP, "turn_s": 2, "room": {"rt60_s": 0.3}} | keys, None)
    world, adaptation = Simulation(scene, seconds), Adaptation()
    localizer = Localizer(world.ears, 16_000, learner=adaptation)
    for _ in ticks(
        world.microphone, localizer, world.steering(), head=world.head, camera=world.camera
    ):
        pass
    return adaptation


@pytest.mark.parametrize("share", [0.7, 1.3])
def test_turns_teach_the_size_of_the_head(share, tmp_path):
    adaptation = adapted(40, ears=f"sphere:{0.08 * share}", true_ears="sphere:0.08")
    assert adaptation.size * share == pytest.approx(1, abs=0.06)
    assert adaptation.turn_deg == 0
    adaptation.ears.save(tmp_path / "ears.npz")
    assert Ears.load(tmp_path / "ears.npz").model.positions_m[0, 1] == pytest.approx(0.08, rel=0.06)

    adaptation.reset()
    probe = unit_vectors([40]), np.array([2000.0])
    given = Ears.sphere(0.08 * share).model.response(*probe)
    assert adaptation.ears.model.response(*probe) == pytest.approx(given)


def test_the_map_follows_prisms():
    assert adapted(40, camera={"true_lens": {"pan_deg": 10}}).turn_deg == pytest.approx(
        -10, abs=1.5
    )


def test_it_is_bounded():
    assert -20 <= adapted(40, camera={"true_lens": {"pan_deg": 27}}).turn_deg < -5


def test_a_poster_beside_a_loudspeaker_teaches_nothing():
    poster, loudspeaker = (
        {"azimuth_deg": 10, "speaks_s": []},
        {"sound": "john", "azimuth_deg": 0, "level_db": 60},
    )
    assert adapted(40, talkers=[poster], noises=[loudspeaker], camera={}).turn_deg == 0


def test_it_has_no_ears_before_it_has_a_localizer():
    with pytest.raises(InputError, match="learner="):
        _ = Adaptation().ears
