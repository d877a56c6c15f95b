"""One contract, which simulated, replayed and real devices all keep."""

from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from activeloc.conformance import check_camera, check_head, check_microphone
from activeloc.devices import Block, Frame, HeadState
from activeloc.errors import DeviceError
from activeloc.files.audio import AudioFile
from activeloc.files.poses import PoseLog
from activeloc.files.recording import Recording
from activeloc.geometry import Pose
from activeloc.hardware.camera import LiveCamera
from activeloc.hardware.microphone import LiveMicrophone
from activeloc.settings.models import validate
from activeloc.settings.rig import CameraSettings
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation
from tests.hardware.conftest import bench, clock, keep, sound_server, webcam  # noqa: F401
from tests.hardware.servo_emulators import EMULATORS

GOAL = Pose(15, -10)


def simulation(duration_s=20, **head):
    scene = {
        "talkers": [{"azimuth_deg": 20}],
        "camera": {},
        "head": {"tilt_limits_deg": [-30, 30], **head},
    }
    return Simulation(validate(Scene, scene), duration_s)


def keeps_the_contract(microphone, heads, camera, goal):
    with ExitStack() as stack:
        for device in filter(None, [microphone, *heads, camera] * 2):
            stack.enter_context(closing(device))
        check_microphone(microphone)
        if camera:
            check_camera(camera, microphone)
        for head in heads:
            check_head(head, microphone, goal)


@pytest.mark.parametrize("encoder", [True, False])
def test_simulated_devices(encoder):
    room = simulation(encoder=encoder)
    keeps_the_contract(room.microphone, [room.head], room.camera, GOAL)


def test_replayed_devices(tmp_path):
    assert list(simulation(2).record(tmp_path))
    microphone, head, camera = Recording(tmp_path).devices()
    keeps_the_contract(microphone, [head], camera, None)
    keeps_the_contract(
        AudioFile(tmp_path / "audio.wav"), [PoseLog(tmp_path / "poses.csv")], None, None
    )


def test_real_devices(request):
    request.getfixturevalue("sound_server")()
    microphone = LiveMicrophone("fakemic", sample_rate=16_000)
    source = request.getfixturevalue("webcam").url
    camera = LiveCamera(CameraSettings(source=source), microphone.clock)
    heads = [request.getfixturevalue("bench")(kind).open(microphone.clock) for kind in EMULATORS]
    keeps_the_contract(microphone, heads, camera, GOAL)


def microphone_of(make_block):
    blocks = (make_block(0.01 * count) for count in range(1, 10_000))
    return SimpleNamespace(sample_rate=16_000, read=lambda: next(blocks))


def sound(time_s):
    return Block(np.zeros((160, 2)), time_s)


SHARED, IMAGE = np.zeros((160, 2)), np.zeros((4, 4, 3), np.uint8)


@pytest.mark.parametrize(
    ("make_block", "breach"),
    [
        (lambda t: Block(np.zeros(160), t), r"\(samples, channels\)"),
        (lambda t: Block(SHARED, t), "reused"),
        (lambda t: sound(0), "advance"),
        (lambda t: np.zeros((160, 2)), "must give a Block"),
        (lambda t: None, "no sound"),
    ],
)
def test_a_faulty_microphone_is_caught(make_block, breach):
    with pytest.raises(DeviceError, match=breach):
        check_microphone(microphone_of(make_block))


@pytest.mark.parametrize(
    ("read", "breach"),
    [
        (lambda t: Frame(IMAGE, 1.8e9), "audio clock"),
        (lambda t: Frame(IMAGE, 0), "newer"),
        (lambda t: Frame(IMAGE[..., 0], t), "uint8"),
        (lambda t: None, "fewer than three"),
    ],
)
def test_a_faulty_camera_is_caught(read, breach):
    with pytest.raises(DeviceError, match=breach):
        check_camera(SimpleNamespace(read=read), microphone_of(sound))


@pytest.mark.parametrize(
    ("state", "breach"),
    [
        (HeadState(Pose(np.nan, 0)), "not NaN"),
        (HeadState(Pose(*np.radians(GOAL)), GOAL), "degrees"),
        (GOAL, "HeadState"),
    ],
)
def test_a_faulty_head_is_caught(state, breach):
    head = SimpleNamespace(read=lambda t: state, move=lambda goal, t: None)
    with pytest.raises(DeviceError, match=breach):
        check_head(head, microphone_of(sound), GOAL)


def test_the_manuals_example_runs(capsys):
    page = (Path(__file__).parents[1] / "docs" / "drive.md").read_text()
    exec(page.split("```python\n")[1].split("```")[0], {})
    assert float(capsys.readouterr().out.splitlines()[-1].split()[0]) == pytest.approx(55, abs=10)
