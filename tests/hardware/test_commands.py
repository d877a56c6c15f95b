"""The unmodified commands, each in a process of its own, on an emulated robot."""

import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from activeloc.hardware import inventory
from activeloc.settings.rig import load_rig
from tests.hardware.emulated_robot import emulated_robot
from tests.hardware.sense_emulators import until
from tests.hardware.servo_emulators import SerialDevice

ROOT = Path(__file__).parents[2]
PATIENCE_S = 120
STOPS = signal.SIGINT, signal.SIGHUP


def talker_at(azimuth_deg):
    return {"talkers": [{"azimuth_deg": azimuth_deg, "distance_m": 1.2}]}


@pytest.fixture
def start():
    started = []
    # A test run in the background ignores these, and so would its children.
    usual = {stop: signal.signal(stop, signal.default_int_handler) for stop in STOPS}

    def start(server, *arguments, program=("-m", "activeloc"), stdout=subprocess.PIPE):
        process = subprocess.Popen(
            [sys.executable, *program, *map(str, arguments)],
            env=os.environ | server.environment,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()
    for stop, handler in usual.items():
        signal.signal(stop, handler)


def test_the_head_comes_to_face_a_talker_behind_it_and_the_recording_replays(
    start, cli, webcam, data, tmp_path
):
    camera = {"source": webcam.url, "face_model": str(next(data.glob("models/*.onnx")))}
    with emulated_robot(talker_at(140), camera=camera) as robot:
        run = start(robot.server, "run", robot.rig, "--json", "--record", tmp_path / "take")
        rows, facing = [], 0
        while facing < 30:
            rows.append(json.loads(run.stdout.readline() or pytest.fail(run.stderr.read())))
            angles_deg = np.array(
                [robot.pan.angle_deg, rows[-1]["pan_deg"], rows[-1]["azimuth_deg"]]
            )
            facing = facing + 1 if abs(angles_deg - 140).max() < 10 else 0
            assert rows[-1]["time_s"] < 60
        run.terminate()
        _, summary = run.communicate(timeout=PATIENCE_S)
        assert (run.returncode, robot.pan.powered) == (0, True)
        assert "Someone was heard" in summary and "still hold" in summary
    assert (tmp_path / "take" / "video.mkv").exists()
    replayed = cli("locate", tmp_path / "take", "--json").rows
    assert replayed[: len(rows)] == rows


@pytest.mark.parametrize("stop", STOPS)
def test_a_stalled_reader_does_not_stop_the_head_and_a_signal_does(start, stop):
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    os.write(writer, bytes(4096))
    with (
        emulated_robot(talker_at(-80), "dynamixel") as robot,
        os.fdopen(reader),
        os.fdopen(writer, "w") as full,
    ):
        run = start(robot.server, "run", robot.rig, "--json", stdout=full)
        until(lambda: robot.pan.angle_deg < -30, PATIENCE_S)
        run.send_signal(stop)
        assert run.wait(PATIENCE_S) == 0
        assert robot.pan.powered


def test_a_run_outlasts_its_microphone_and_ends_at_a_servo_fault(start):
    with emulated_robot(talker_at(0)) as robot:
        run = start(robot.server, "run", robot.rig, "--json")
        assert run.stdout.readline()
        robot.server.process.send_signal(signal.SIGSTOP)
        until(lambda: "lost; reconnecting" in run.stderr.readline())
        robot.server.process.send_signal(signal.SIGCONT)
        until(lambda: "it is back" in run.stderr.readline())
        robot.servos.fail(1, 4)
        _, message = run.communicate(timeout=PATIENCE_S)
        assert run.returncode == 2 and "overheating" in message and "Traceback" not in message
        assert robot.servos.shafts[2].powered


def test_listening_with_no_rig_ends_when_its_reader_does(start):
    with emulated_robot(talker_at(60)) as robot:
        options = ["--mic", "fakemic", "--ears", "sphere:0.0875", "--channels", "1,0", "--json"]
        run = start(robot.server, "run", *options)
        rows = (json.loads(line) for line in run.stdout)
        heard = [next(row for row in rows if row["active"])["azimuth_deg"] for _ in range(15)]
        assert np.median(np.sin(np.radians(heard))) == pytest.approx(-np.sin(np.pi / 3), abs=0.15)
        run.stdout.close()
        run.wait(PATIENCE_S)
        assert "Traceback" not in run.stderr.read()
        assert not robot.pan.powered


LOADS = """
import sys
from numba.core.dispatcher import Dispatcher
from activeloc.cli import main
from activeloc.hardware import robot

open_head = robot.open_head

def open_and_forbid(*arguments):
    Dispatcher.compile = lambda function, _: print("late:", function, flush=True)
    return open_head(*arguments)

robot.open_head = open_and_forbid
main(sys.argv[1:])
"""


def test_no_code_is_compiled_or_loaded_once_the_motors_have_power(start):
    with emulated_robot(talker_at(60)) as robot:
        run = start(robot.server, "run", robot.rig, program=("-c", LOADS))
        until(lambda: robot.pan.angle_deg > 30 or run.poll() is not None, PATIENCE_S)
        run.terminate()
        assert (run.communicate(timeout=PATIENCE_S)[0], run.returncode) == ("", 0)


def test_a_mono_microphone_stops_the_run(start, sound_server):
    server, rng = sound_server(channels=1), np.random.default_rng(0)
    with server.playing(lambda: rng.uniform(-0.1, 0.1, (160, 1))):
        run = start(server, "run", "--mic", "fakemic", "--ears", "pair:0.1", "--seconds", 1.5)
        assert "one signal twice" in run.communicate(timeout=PATIENCE_S)[1]
    assert run.returncode == 2


def test_check_finds_a_reversed_servo(start):
    with emulated_robot(talker_at(45)) as robot:
        rig = json.loads(robot.rig.read_text())
        rig["head"]["pan"]["reversed"] = True
        del rig["head"]["tilt"]
        robot.rig.write_text(json.dumps(rig))
        run = start(robot.server, "check", robot.rig)
        _, report = run.communicate(timeout=PATIENCE_S)
    assert run.returncode == 2 and report.count("FAULT") == 1
    assert "set head.pan.reversed: false" in report


def test_the_example_loop_turns_toward_the_talker(start):
    with emulated_robot(talker_at(-50) | {"ears": "pair:0.15"}) as robot:
        run = start(robot.server, "fakemic", program=[ROOT / "hardware" / "own_loop.py"])
        until(lambda: float(run.stdout.readline().split()[-1]) < -30, PATIENCE_S)


def test_the_example_class_drives_its_neck(bench, keep):
    class Neck(SerialDevice):
        angles = b"10 5"

        def packet_size(self, pending):
            return pending.find(b"\n") + 1 or len(pending) + 1

        def answer(self, packet):
            self.angles = packet[3:-1] or self.angles
            return self.angles + b"\n" if packet == b"?\n" else None

    neck, settings = keep(Neck()), load_rig(ROOT / "configs" / "own-head.yaml").head
    head = bench("pca9685").open(**settings.model_dump() | {"options": {"port": neck.port}})
    head.move((30, -10), 0)
    assert until(lambda: head.read(time.monotonic()).measured == pytest.approx((30, -10), abs=0.01))


def test_devices_lists_the_microphone(start, sound_server):
    listing, _ = start(sound_server(), "devices").communicate(timeout=PATIENCE_S)
    assert "Microphones\n" in listing and "  fakemic  (" in listing and "Serial ports" in listing


def test_devices_are_listed_by_names_that_survive_replugging(tmp_path, monkeypatch):
    for number in (0, 1):
        (node := tmp_path / "class" / f"video{number}").mkdir(parents=True)
        (node / "index").write_text(f"{number}\n")
        (node / "name").write_text("C270\n")
    (link := tmp_path / "v4l" / "by-id" / "usb-C270").parent.mkdir(parents=True)
    link.symlink_to("../../video0")
    card = {"name": "USB: Audio (hw:2,0)", "max_input_channels": 2, "default_samplerate": 48e3}
    monkeypatch.setattr(inventory, "VIDEO_CLASS", tmp_path / "class")
    monkeypatch.setattr(inventory, "DEVICES", tmp_path)
    monkeypatch.setattr(inventory, "inputs", lambda: [card])
    assert list(inventory.cameras()) == [(str(link), "C270")]
    assert next(inventory.microphones()).name == "USB: Audio"


def test_a_scan_finds_the_make_the_rate_and_the_ids(cli, bench, monkeypatch):
    monkeypatch.setattr("activeloc.hardware.buses.Dynamixel.BAUD_RATES", (57_600,))
    monkeypatch.setattr("activeloc.hardware.buses.SCAN_REPLY_MS", 150)
    servos = bench("feetech")
    servos.baud_rate = 115_200
    scan = cli("devices", "--scan", servos.port, "--last-id", 2)
    assert scan.out == f"feetech on {servos.port}: id 1, 2 at 115200 baud\n"
    nothing = cli("devices", "--scan", servos.port, "--last-id", 2, "--kind", "dynamixel")
    assert nothing.status == 2 and "power supply" in nothing.err
