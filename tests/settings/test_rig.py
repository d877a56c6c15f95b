import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from activeloc import Ears, InputError
from activeloc.settings.rig import (
    Axis,
    CameraSettings,
    HeadSettings,
    MicrophoneSettings,
    Rig,
    is_rig,
    load_rig,
)
from activeloc.settings.text import read_yaml
from activeloc.settings.tuning import Tuning
from activeloc.sim.scene import BUILT_IN

ROOT = Path(__file__).parents[2]
BARE = "ears: pair:0.15\nmicrophone: USB\n"
HEAD = BARE + "head:\n  kind: feetech\n  port: /dev/ttyACM0\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "desk.yaml").write_text(text)
        return load_rig(tmp_path / "desk.yaml")

    return load


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.stem)
def test_each_example_loads_and_survives_a_recording(path, load):
    rig = load_rig(path)
    assert is_rig(read_yaml(path))
    assert len(rig.channels(rig.load_ears())) in (2, 4)
    assert bool(rig.gaze()) == bool(rig.motor()) == bool(rig.head)
    assert load(rig.text()).text() == rig.text()


def test_no_scene_is_taken_for_a_rig():
    scenes = [*ROOT.glob("sim/**/*.yaml"), BUILT_IN]
    assert not any(is_rig(read_yaml(path)) for path in scenes)
    assert not is_rig({"camera": {"kind": "fast"}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ears: pair:0.15", "microphone is missing"),
        ("ears: desk.yaml\nmicrophone: USB", "another rig"),
        (BARE + "calibrations: [~head.yaml]", "does not exist"),
        (HEAD, "pan.id should be"),
        (HEAD + "  pan: {id: 1}\n  tilt: {id: 1}", "same id"),
        (HEAD + "  pan: {id: 1, limits_deg: [90, -90]}", r"limits_deg: should be \[lowest"),
        (HEAD + "  pan: {id: 1}\n  tilt: {id: 2, limits_deg: [0, 120]}", "-90 and 90"),
        (HEAD + "  pan: {id: 1}\n  speed_deg_s: 0", "speed_deg_s"),
        (HEAD + "  pan: {id: 1, reverse: true}", "Did you mean reversed"),
        (BARE + "head: {kind: maestro, pan: {id: 0}}", "port is missing"),
        (BARE + "head: {kind: python}", "python_class is missing"),
        (HEAD + "  pan: {id: 1}\n  pose_file: notes.txt", "end in .pose"),
        (BARE + "camera: {fov_deg: 200}", "fov_deg"),
        (BARE + "tuning: {importance: {70: -1}}", "importance"),
        (BARE + "tuning: {prior: [0, 0]}", "prior"),
    ],
)
def test_impossible_settings_are_named(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_a_rig_runs_no_code_until_its_head_is_opened(load, tmp_path):
    (tmp_path / "neck.py").write_text("raise SystemExit")
    rig = load(BARE + "head: {kind: python, python_class: neck.py:Neck}")
    assert rig.head.python_class == f"{tmp_path}/neck.py:Neck"


def test_files_are_found_beside_the_rig_and_a_foreign_calibration_is_noticed(
    load, tmp_path, caplog
):
    Ears(Ears.sphere().model, rig="shelf").save(tmp_path / "ears.npz")
    assert load("ears: ears.npz\nmicrophone: USB").load_ears().channels == 2
    assert "measured on the rig shelf, not on desk" in caplog.text


def test_calibrations_lie_over_the_rig(load, tmp_path):
    measured = "head: {delay_s: 0.2, speed_deg_s: 500, pan: {scale: 1.1}}\ncamera: {fov_deg: 60}"
    (tmp_path / "measured.yaml").write_text(measured)
    rig = load(HEAD + "  pan: {id: 7, limits_deg: [-10, 80]}\ncalibrations: [measured.yaml]")
    assert rig.head.pan == Axis(id=7, limits_deg=(-10, 80), scale=1.1)
    assert (rig.motor().delay_s, rig.head.speed_deg_s, rig.camera) == (0.2, 150, None)


@pytest.mark.parametrize(
    "text",
    [
        "head: {kind: python, python_class: a.py:B}",
        "head: {pan: {limits_deg: [-180, 180]}}",
        "head: {acceleration_deg_s2: 9000}",
        "camera: {source: 1}",
    ],
)
def test_a_calibration_sets_only_what_is_measured(load, tmp_path, text):
    (tmp_path / "measured.yaml").write_text(text)
    with pytest.raises(InputError, match="only the rig can set it"):
        load(HEAD + "  pan: {id: 7}\ncalibrations: [measured.yaml]")


@pytest.mark.parametrize(
    "place", ["me:se/cr@et@camera.test", "camera.test/?key=secret", "camera.test/password=secret"]
)
def test_a_recorded_rig_holds_no_password(load, place):
    rig = load(
        BARE + f"camera: {{source: 'rtsp://{place}'}}\n"
        "head: {kind: python, python_class: a:B, options: {password: secret}}"
    )
    assert "rtsp://" in rig.text() and not re.search("se/?cr", rig.text())


@given(st.floats(-90, 90), st.floats(-90, 90), st.floats(0.1, 10), st.booleans())
def test_servo_and_head_angles_are_inverses(angle_deg, zero_deg, scale, reversed_):
    axis = Axis(zero_deg=zero_deg, scale=scale, reversed=reversed_)
    assert axis.head_deg(axis.servo_deg(angle_deg)) == pytest.approx(angle_deg, abs=1e-9)


def test_the_manual_lists_every_setting_and_its_example_loads(load):
    page = (ROOT / "docs" / "settings.md").read_text()
    for model in (Rig, MicrophoneSettings, CameraSettings, HeadSettings, Axis, Tuning):
        assert not [name for name in model.model_fields if f"`{name}`" not in page]
    assert load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1]).head.tilt
