import json
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
import yaml

from activeloc import Ears
from activeloc.settings.rig import load_rig

MANUAL = Path(__file__).parents[2] / "docs/calibrate.md"
SWEEP = [{"time_s": 3, "pan_deg": 80}, {"time_s": 9, "pan_deg": -80}, {"time_s": 15, "pan_deg": 80}]
SCENE = {
    "duration_s": 15,
    "true_ears": "sphere:0.07",
    "head": {"motion": SWEEP, "pan_limits_deg": [-85, 85]},
    "talkers": [{"azimuth_deg": 0, "distance_m": 1.2}],
    "pause_s": 0,
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, keys):
    Path(name).write_text(json.dumps(keys))
    return name


def before_and_after(outcome):
    assert outcome.status == 0, outcome.err
    return tuple(map(float, re.search(r"([\d.]+) deg before, ([\d.]+) deg", outcome.err).groups()))


@pytest.mark.parametrize("part", ["ears", "array", "head", "camera"])
def test_each_mends_a_simulated_robot(cli, part):
    before, after = before_and_after(cli("calibrate", part, "--seconds", 14))
    assert after < before / 3
    assert len(list(Path().iterdir())) == 2
    assert next(Path().glob("simulated-*.png")).read_bytes().startswith(b"\x89PNG")


def test_a_recorded_folder_and_its_plain_files_give_the_same_ears(cli):
    assert cli("simulate", write("scene.yaml", SCENE), "-o", "take").status == 0
    before, after = before_and_after(cli("calibrate", "ears", "take"))
    assert after < 1.5 < before
    assert cli("calibrate", "ears", "take/audio.wav", "--pose", "take/poses.csv").status == 0
    for name in ("take", "audio"):
        ears = Ears.load(f"{name}-ears.npz")
        assert ears.rig == name
        assert ears.model.positions_m[0, 1] == pytest.approx(0.07, rel=0.04)
    times_s, pans_deg = [0, 3, 9, 15], [0, 80, -80, 80]
    rows = (f"{100 + t},{np.interp(t, times_s, pans_deg) + 40},0" for t in np.arange(-5, 20, 0.1))
    Path("base.csv").write_text("\n".join(["time_s,heading_deg,pan_deg", *rows]))
    turntable = "take/audio.wav", "--pose", "base.csv", "--pose-start", 100, "-o", "base.npz"
    assert cli("calibrate", "ears", *turntable).status == 0
    assert Ears.load("base.npz").model.positions_m[0, 1] == pytest.approx(0.07, rel=0.1)
    assert "--pose" in cli("calibrate", "ears", "take/audio.wav").err


def test_only_a_better_calibration_replaces_an_earlier_one(cli):
    arguments = "calibrate", "ears", write("desk.yaml", SCENE), "--seconds", 12, "--source-deg", 0
    Ears(Ears.sphere(0.1).model, "desk").save("desk-ears.npz")
    assert "Wrote" in cli(*arguments).err
    good = {path: path.read_bytes() for path in Path().glob("desk-*")}
    assert "Kept" in cli(*arguments).err  # the earlier fit has heard the held-out pieces
    write("desk.yaml", SCENE | {"talkers": [], "room": {}})
    assert cli(*arguments).status == 2
    assert good == {path: path.read_bytes() for path in Path().glob("*desk-*")}


def test_other_files_are_never_replaced(cli):
    Ears(Ears.sphere().model, "other").save("theirs.npz")
    write("rig.yaml", {"ears": "pair:0.1", "microphone": "usb"})
    Ears(Ears.array(np.eye(3) / 10).model, "simulated").save("three.npz")
    write("photo.png", {})
    files = {path: path.read_bytes() for path in Path().iterdir()}
    for part, name, message in [
        ("ears", "theirs.npz", "belongs to the rig other"),
        ("ears", "three.npz", "for 3 microphones"),
        ("head", "rig.yaml", "not a calibration of the head"),
        ("ears", "photo.npz", "photo.png exists"),
        ("ears", "ears.sofa", "end in .npz"),
    ]:
        outcome = cli("calibrate", part, "-o", name)
        assert (outcome.status, message in outcome.err) == (2, True), outcome.err
    assert files == {path: path.read_bytes() for path in Path().iterdir()}


def test_a_rig_takes_in_what_was_measured(cli):
    assert cli("calibrate", "head", "--seconds", 14).status == 0
    rig = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL.read_text(), re.S).group(1))
    rig |= {"name": "simulated", "ears": "sphere:0.0875", "calibrations": ["simulated-head.yaml"]}
    head = load_rig(Path(write("rig.yaml", rig))).head
    assert head.pan.gain == pytest.approx(-0.9, rel=0.03)


def test_fixed_microphones_from_recordings_at_known_directions(cli, speech):
    true_m = np.array([[0.04, 0.01], [-0.03, 0.04], [-0.01, -0.05]])
    places = []
    for azimuth_deg in (0, 70, 150, -130, -60):
        soundfile.write(f"{azimuth_deg}.wav", speech(azimuth_deg, true_m), 16_000)
        places += [f"--at={azimuth_deg}=./{azimuth_deg}.wav"]
    assert "heights" in cli("calibrate", "array", *places).err
    assert Ears.load("array-ears.npz").model.positions_m[:, :2] == pytest.approx(true_m, abs=0.002)
    assert "at least 4" in cli("calibrate", "array", *places[:3]).err
    assert "or 5" in cli("calibrate", "array", *places[:3], "--at=0/40=0.wav").err
    for sound, message in [(speech(0), "differs"), (speech(0, true_m)[:99], "too short")]:
        soundfile.write("odd.wav", sound, 16_000)
        assert message in cli("calibrate", "array", *places, "--at=20=odd.wav").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["array", "--at", "left.wav"], "--at takes"),
        (["array", "--at", "nan=left.wav"], "--at takes"),
        (["ears", "--play"], "real rig"),
        (["ears", "--ears", "pair:0.1"], "say what"),
        (["ears", "fixed.yaml"], "no head"),
        (["camera", "scene.yaml"], "no camera"),
        (["ears", "missing.wav"], "missing.wav"),
        (["ears", "narrow.yaml"], "limits leave 36 degrees"),
        (["ears", "four.wav", "--channels", "0,9"], "no channel 9"),
        (["ears", "four.wav", "--channels", "1,1"], "different channels"),
        (["camera", "four.wav", "--ears", "pair:0.1"], "--channels 0,1"),
        (["ears", "four.wav", "--pose-start", "3"], "goes with --pose"),
        (["ears", "four.wav", "--ears", "~nobody.sofa"], "no file"),
    ],
)
def test_mistakes_end_in_one_message(cli, arguments, message):
    write("fixed.yaml", {"ears": "pair:0.1", "microphone": "usb"})
    write("scene.yaml", SCENE)
    write("narrow.yaml", SCENE | {"head": {"pan_limits_deg": [-20, 20]}})
    soundfile.write("four.wav", np.zeros((100, 4)), 16_000)
    outcome = cli("calibrate", *arguments)
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err
