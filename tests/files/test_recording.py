import os
import resource
import signal
import subprocess
import sys
from contextlib import closing, contextmanager

import numpy as np
import pytest
import soundfile
from scipy.io import wavfile

from activeloc.cli.report import json_line
from activeloc.devices import Block, Frame, HeadState
from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.files import recorder as recorder_module
from activeloc.files.playback import open_playback
from activeloc.files.recorder import Recorder
from activeloc.files.recording import Recording
from activeloc.geometry import Pose
from activeloc.loop import Tick
from activeloc.settings.models import validate
from activeloc.sighting import CameraModel, Face, Sighting
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation

PAIR = Ears.pair(0.15)


def tick(samples, time_s, state=None, frame=None, sighting=None):
    return Tick(Block(samples, time_s), state or HeadState(), frame, sighting, None, None, {})


def record(folder, sound, live=True):
    with Recorder(folder, 16_000, PAIR, live=live) as recorder:
        for end in range(160, len(sound) + 1, 160):
            recorder.add(tick(sound[end - 160 : end], end / 16_000, HeadState(Pose(end / 999))))


def replayed_sound(folder):
    with closing(Recording(folder).devices().microphone) as microphone:
        return np.concatenate([block.samples for block in iter(microphone.read, None)])


@pytest.mark.parametrize(
    "changes",
    [
        {"camera": {"kind": "fast"}},
        {"head": {"encoder": False, "delay_s": 0.1}, "tuning": {"listen_for": "any"}},
    ],
    ids=["camera", "no encoder"],
)
def test_a_replay_gives_the_very_same_estimates(tmp_path, changes):
    scene = validate(Scene, {"duration_s": 3, "talkers": [{"azimuth_deg": 70}]} | changes)
    live = [one.estimate for one in Simulation(scene).record(tmp_path)]
    with open_playback(tmp_path) as playback:
        again = list(playback.ticks)
    assert live[-1].pan_deg > 10
    for first, second in zip(live, again, strict=True):
        assert json_line(first) == json_line(second.estimate)
        np.testing.assert_array_equal(first.posterior, second.estimate.posterior)
    assert playback.truth.at(2) == {"true_azimuth_deg": pytest.approx(70)}


def test_gaps_failed_reads_and_pictures_come_back(tmp_path):
    sound = np.random.default_rng(0).normal(0, 0.1, (160, 2)).astype(np.float32)
    face = Face(3, (1.0, 2.0, 30.0, 40.0), (16.0, 30.0), appearance=np.array([0.1, 0.2]))
    sighting = Sighting((face,), CameraModel(fov_deg=55), (64, 48))
    dark, bright = (np.full((48, 64, 3), level, np.uint8) for level in (30, 200))
    moving = HeadState(Pose(1 / 3, -2), Pose(np.float64(90), 0), 12.5, True)
    live = [
        tick(sound, 0.01, moving, Frame(dark, 0.004), sighting),
        tick(sound[:0], 0.11, HeadState(None, Pose(90, 0))),
        tick(sound[:77], 2.5, HeadState(), Frame(bright, 2.4), sighting),
    ]
    with Recorder(tmp_path, 16_000, PAIR) as recorder:
        for one in live:
            recorder.add(one)
    microphone, head, camera = Recording(tmp_path).devices(pictures=True)
    for one in live:
        samples, time_s = microphone.read()
        np.testing.assert_array_equal(samples, one.block.samples)
        assert (time_s, head.read(time_s)) == (one.block.time_s, one.head)
        frame = camera.read(time_s)
        assert (frame and frame.time_s) == (one.frame and one.frame.time_s)
        if frame:
            np.testing.assert_allclose(frame.image, one.frame.image, atol=4)
            np.testing.assert_equal(frame.sighting[:3], sighting[:3])
    assert microphone.read() is None


@pytest.mark.parametrize("max_riff_bytes", [2**32 - 1, 1000], ids=["WAV", "RF64"])
def test_other_tools_open_the_files(tmp_path, speech, monkeypatch, max_riff_bytes):
    monkeypatch.setattr(recorder_module, "MAX_RIFF_BYTES", max_riff_bytes)
    record(tmp_path, sound := speech(20, seconds=1))
    np.testing.assert_array_equal(wavfile.read(tmp_path / "audio.wav")[1], sound)
    np.testing.assert_array_equal(soundfile.read(tmp_path / "audio.wav")[0], sound)
    poses = np.genfromtxt(tmp_path / "poses.csv", delimiter=",", names=True)
    np.testing.assert_allclose(poses["pan_deg"], poses["time_s"] * 16_000 / 999)


KILLED = """
import os, signal, sys
from pathlib import Path
import numpy as np
from activeloc.devices import Block, HeadState
from activeloc.ears import Ears
from activeloc.files.recorder import Recorder
from activeloc.loop import Tick

recorder = Recorder(Path(sys.argv[1]), 16_000, Ears.pair(0.15))
for n in range(1, 290):
    block = Block(np.full((160, 2), n, np.float32), n / 100)
    recorder.add(Tick(block, HeadState(), None, None, None, None, {}))
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_kill_loses_a_quarter_of_a_second_at_most(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path]).returncode == -signal.SIGKILL
    blocks = replayed_sound(tmp_path)[::160, 0]
    assert len(blocks) >= 289 - 26
    np.testing.assert_array_equal(blocks, np.arange(len(blocks)) + 1)


@contextmanager
def files_up_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_ends_the_recording_but_not_the_run(tmp_path, speech, caplog):
    sound = speech(20)
    with files_up_to(300_001):
        record(tmp_path / "live", sound)
        with pytest.raises(InputError, match="ends at 2"):
            record(tmp_path / "simulated", sound, live=False)
    assert caplog.text.count("ends at 2") == 1
    kept = replayed_sound(tmp_path / "live")
    assert len(kept) > 300_000 / 8 - 0.3 * 16_000
    np.testing.assert_array_equal(kept, sound[: len(kept)])


def test_a_recording_is_never_overwritten(tmp_path, speech):
    record(tmp_path, sound := speech(20, seconds=1))
    with pytest.raises(InputError, match="not empty"):
        record(tmp_path, -sound)
    np.testing.assert_array_equal(replayed_sound(tmp_path), sound)


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        (
            "recording.yaml",
            lambda text: text.replace("version: 1", "version: 2"),
            "version 1, not 2",
        ),
        ("poses.csv", lambda text: text[: len(text) // 2], "ends before the sound"),
        ("poses.csv", lambda text: text.replace(",160\n", ",1e12\n"), "count of samples"),
    ],
)
def test_a_damaged_recording_is_not_misread(tmp_path, speech, name, spoil, cause):
    record(tmp_path, speech(20))
    (tmp_path / name).write_text(spoil((tmp_path / name).read_text()))
    with pytest.raises(InputError, match=cause):
        replayed_sound(tmp_path)


def test_a_power_cut_loses_under_a_second(tmp_path, speech, monkeypatch):
    synced = {}

    def note(descriptor):
        status = os.fstat(descriptor)
        synced.setdefault(status.st_ino, []).append(status.st_size)

    monkeypatch.setattr(os, "fsync", note)
    record(tmp_path, speech(20))
    for path in (tmp_path, *tmp_path.iterdir()):
        assert synced[path.stat().st_ino][-1] == path.stat().st_size
    assert np.diff([0, *synced[(tmp_path / "audio.wav").stat().st_ino]]).max() < 8 * 16_000


@pytest.mark.parametrize("pcm", [np.int16([-16384, 0]), np.uint8([64, 128])])
def test_integer_samples_keep_their_level(tmp_path, pcm):
    record(tmp_path, np.tile(pcm, (160, 1)))
    assert replayed_sound(tmp_path)[0].tolist() == [-0.5, 0]
