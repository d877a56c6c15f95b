"""`activeloc check`, on simulated rigs that are built wrong."""

from types import SimpleNamespace

import numpy as np
import pytest

from activeloc.devices import Frame
from activeloc.hardware.checkup import Checkup
from activeloc.settings.models import validate
from activeloc.settings.rig import Rig
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation

PAIR = [[0, 0.075], [0, -0.075]]
SQUARE = [[0.03, 0.03], [-0.03, 0.03], [-0.03, -0.03], [0.03, -0.03]]
WALL = np.random.default_rng(0).integers(0, 255, (600, 160, 1), np.uint8).repeat(3, axis=2)


def findings(ears=PAIR, head=None, spoil=None, roll_deg=None, **scene):
    """The messages, by outcome. `spoil` alters each block in place."""
    head = {"tilt_limits_deg": [-20, 20]} | (head or {})
    usual = {"ears": ears, "talkers": [{"azimuth_deg": 45, "distance_m": 1}], "pause_s": 0}
    room = Simulation(validate(Scene, usual | {"head": head, "room": {"rt60_s": 0.3}} | scene), 60)
    settings = {"kind": "python", "python_class": "a:B", "tilt": {}}
    lens = None if roll_deg is None else {"roll_deg": roll_deg}
    rig = validate(Rig, {"ears": ears, "microphone": "USB", "head": settings, "camera": lens})

    def hear():
        block = room.microphone.read()
        if spoil:
            spoil(block.samples)
        return block

    def see(time_s):
        top = 240 - round(2 * room.head.true_pose(time_s).tilt_deg)  # looking up, the wall sinks
        return Frame(np.rot90(WALL[top : top + 120], roll_deg // 90), time_s)

    microphone = SimpleNamespace(sample_rate=16_000, read=hear)
    camera = lens and SimpleNamespace(read=see)
    found = list(Checkup(rig, room.ears, microphone, room.head, camera).findings(4))
    return {kind: " | ".join(m for p, m in found if p is kind) for kind in (True, False, None)}


@pytest.mark.parametrize("ears", [PAIR, SQUARE, "sphere:0.0875"])
def test_a_sound_rig_passes(ears):
    found = findings(ears)
    assert not found[False]
    assert "in order" in found[True] and "turns the head left" in found[True]
    assert "head.tilt.reversed: true" in found[None]


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("reversed_", [False, True])
def test_swapped_channels_and_a_reversed_servo_are_told_apart(swapped, reversed_):
    faults = findings(
        true_ears=PAIR[:: -1 if swapped else 1], head={"pan_scale": 1 - 2 * reversed_}
    )[False]
    assert ("microphone.channels: [1, 0]" in faults) == swapped
    assert ("head.pan.reversed: true" in faults) == reversed_


@pytest.mark.parametrize("roll_deg", [0, 180])
@pytest.mark.parametrize("tilt_scale", [1, -1])
def test_a_camera_shows_which_way_the_head_tilts(roll_deg, tilt_scale):
    found = findings(head={"tilt_scale": tilt_scale}, roll_deg=roll_deg)
    assert "tilt" in found[tilt_scale > 0] and not found[None]


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ({"spoil": lambda s: s[:, 1].fill(0)}, "channel 1 is dead"),
        ({"spoil": lambda s: np.copyto(s[:, 1], s[:, 0])}, "duplicates"),
        ({"spoil": lambda s: np.clip(200 * s, -1, 1, out=s)}, "lower the gain"),
        ({"microphone": {"inverted": [1]}}, "polarity"),
        ({"talkers": []}, "no voice"),
        ({"talkers": [{"azimuth_deg": 0}]}, "If you did stand at 45"),
        ({"head": {"pan_scale": 0.01}}, "hardly moved"),
        ({"ears": SQUARE, "true_ears": SQUARE[2:] + SQUARE[:2]}, "calibrate array"),
    ],
)
def test_each_fault_has_its_remedy(fault, remedy):
    assert remedy in findings(**fault)[False]
