"""The examples of docs/vision.md."""

import re
from pathlib import Path

import pytest

from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation
from activeloc.vision.model import NAME

PAGE = (Path(__file__).parents[2] / "docs/vision.md").read_text("utf-8")


def examples(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_library_example_finds_the_talker_beside_a_poster(data, tmp_path, monkeypatch):
    monkeypatch.setenv("ACTIVELOC_FACE_MODEL", str(data / "models" / NAME))
    monkeypatch.chdir(tmp_path)
    talker, poster = map(str, sorted(data.glob("faces/*.mpg"))[:2])
    scene = {
        "duration_s": 1.7,
        "head": {"motion": "still"},
        "microphone": {"block_s": 0.064, "delays_s": [0, 4e-5]},
        "camera": {"kind": "drawn", "rate_hz": 1 / 0.032, "latency_s": 0, "exposure_s": 0},
        "talkers": [
            {"azimuth_deg": 12, "elevation_deg": 10, "face": talker},
            {"azimuth_deg": 22, "face": poster, "speaks_s": []},
        ],
    }
    ticks = Simulation(validate(Scene, scene, None)).ticks()
    names = {"recording": [(tick.block.samples, tick.frame.image) for tick in ticks]}
    exec("".join(examples("python")), names)
    estimate = names["estimate"]
    assert (estimate.azimuth_deg, estimate.elevation_deg) == pytest.approx((12, 10), abs=1.5)


def test_the_scene_example_ends_on_the_talker(cli, tmp_path):
    (tmp_path / "scene.yaml").write_text(examples("yaml")[0])
    *_, last = (row for row in cli("run", tmp_path / "scene.yaml", "--json").rows if row["active"])
    assert (last["azimuth_deg"], last["tilt_deg"]) == pytest.approx((50, 25), abs=3)
