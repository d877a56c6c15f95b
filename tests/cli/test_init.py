import io

import pytest

from activeloc import Ears
from activeloc.hardware import inventory
from activeloc.settings.rig import load_rig


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for kind, name in (("microphones", "USB Audio"), ("serial_ports", "/dev/ttyUSB3")):
        monkeypatch.setattr(inventory, kind, lambda name=name: [inventory.Entry(name, "")])


@pytest.mark.parametrize("kind", ["dynamixel", "feetech", "maestro", "pca9685", "python"])
def test_flags_make_a_rig_of_each_kind(cli, tmp_path, kind):
    name = 'Rø "de": #1'
    options = f"--head {kind} --port /dev/ttyUSB0 --pan-id 3 --tilt-id 0 --python-class my.py:Neck"
    assert (
        cli("init", "--mic", name, "--ears", "pair:0.1", "--camera", 0, *options.split()).status
        == 0
    )
    rig = load_rig(tmp_path / "rig.yaml")
    assert (rig.microphone.name, rig.head.kind, rig.camera.source) == (name, kind, 0)
    assert rig.head.tilt and rig.head.pan.id == (None if kind == "python" else 3)


def test_questions_make_a_rig_whose_files_are_still_found(cli, tmp_path, monkeypatch):
    Ears.sphere().save("ears.npz")
    answers = "1\npair:15\nears.npz\nleft\n1,0\nfetch\nFeetech\n1\n115200\n\n\n\n"  # with 3 slips
    monkeypatch.setattr("sys.stdin", io.StringIO(answers))
    assert cli("init", "rigs/desk.yaml").status == 0
    rig = load_rig(tmp_path / "rigs" / "desk.yaml")
    assert (rig.microphone.name, rig.channels(rig.load_ears())) == ("USB Audio", [1, 0])
    assert rig.head.baud_rate == 115_200
    assert (rig.head.port, rig.head.pan.id, rig.head.tilt, rig.camera) == (
        "/dev/ttyUSB3",
        1,
        None,
        None,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--ears pair:15", "spacing_m"),
        ("--ears pair:0.1 --channels 0,1,2", "2 different channels"),
        ("--ears pair:0.1 --head feetech", "port is missing"),
        ("--ears pair:0.1 --port /dev/ttyUSB0", "with --head"),
        ("", "give --mic and --ears"),
    ],
)
def test_a_rig_that_could_not_run_is_not_written(cli, tmp_path, monkeypatch, options, message):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    outcome = cli("init", "--mic", "USB", *options.split())
    assert outcome.status == 2 and message in outcome.err
    assert not list(tmp_path.iterdir())


def test_an_existing_rig_is_kept(cli, tmp_path):
    (tmp_path / "rig.yaml").write_text("mine")
    assert cli("init", "--mic", "USB", "--ears", "pair:0.1").status == 2
    assert (tmp_path / "rig.yaml").read_text() == "mine"
