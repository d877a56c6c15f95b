import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from activeloc.ears import Ears
from activeloc.geometry import wrap

PAIR = "--ears", "pair:0.15"
SQUARE_M = 0.02285 * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def locate(cli):
    def locate(sound, *options, rate=16_000, subtype="FLOAT"):
        soundfile.write("sound.wav", sound, rate, subtype)
        return cli("locate", "sound.wav", *options)

    return locate


def heard_deg(outcome, after_s=0.0):
    assert outcome.status == 0, outcome.err
    rows = [row for row in outcome.rows if row["active"] and row["time_s"] > after_s]
    assert len(rows) > 5
    return np.array([row["azimuth_deg"] for row in rows])


def lateral_deg(outcome, after_s=0.0):
    """The angle that a still pair can tell."""
    return np.degrees(np.arcsin(np.median(np.sin(np.radians(heard_deg(outcome, after_s))))))


@pytest.mark.parametrize("rate", [8_000, 44_100, 192_000])
def test_lines_and_summary(locate, speech, rate):
    outcome = locate(speech(35, rate=rate), *PAIR, "--json", rate=rate)
    assert lateral_deg(outcome) == pytest.approx(35, abs=4)
    assert len(outcome.rows) >= 40
    assert outcome.rows[-1]["time_s"] == pytest.approx(4, abs=0.03)
    assert {"spread_deg", "pan_deg", "talkers"} <= set(outcome.rows[0])
    assert not {"posterior", "grid_deg", "empty_view", "true_azimuth_deg"} & set(outcome.rows[0])
    assert re.search(r"\b(3\d|14\d) deg +\w+ left", outcome.err)
    assert "front and back cannot be told apart" in outcome.err
    assert "warning" not in outcome.err


def spoilt(sound):
    sound[[5000, 9000], 0], sound[20_000:21_000] = np.nan, np.inf
    return sound


HUM = 0.03 * np.sin(2 * np.pi * 50 * np.arange(64_000) / 16_000)[:, None]
BAD_DAYS = {
    "faint": (lambda x: x * 1e-4, None),
    "offset and hum": (lambda x: x + HUM + [0.2, -0.1], None),
    "unequal gains": (lambda x: x * [1, 0.3], None),
    "digital silence": (lambda x: np.concatenate([np.zeros((80_000, 2)), x]), None),
    "clipped": (lambda x: np.clip(15 * x, -1, 1), "clipping"),
    "not numbers": (spoilt, "NaN"),
    "reverse wired": (lambda x: x * [1, -1], "channel 1 is reversed"),
}


@pytest.mark.parametrize("name", BAD_DAYS)
def test_imperfect_sound_gives_the_clean_direction(locate, speech, name):
    spoil, warning = BAD_DAYS[name]
    outcome = locate(spoil(speech(-35)), *PAIR, "--json")
    assert lateral_deg(outcome) == pytest.approx(-35, abs=5)
    assert warning in outcome.err if warning else "warning" not in outcome.err


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda x: x[:, 0], PAIR, "is mono"),
        (lambda x: x[:, [0, 0]], PAIR, "channels 0 and 1 are duplicates"),
        (lambda x: x * [0, 1], PAIR, "channel 0 is dead"),
        (lambda x: x[:0], PAIR, "no samples"),
        (lambda x: x * 0, PAIR, "silent"),
        (lambda x: np.hstack([x, x]), PAIR, "--channels"),
        (lambda x: np.hstack([x, 0 * x]), (*PAIR, "--channels", "0,3"), "channel 3 is dead"),
        (np.asarray, (*PAIR, "--channels", "left"), "numbers"),
        (np.asarray, (), "--ears"),
        (np.asarray, ("--ears", "pair:15"), "spacing_m"),
        (np.asarray, (*PAIR, "--pose", "absent.csv"), "absent.csv"),
        (np.asarray, (*PAIR, "--pose-start", "3"), "goes with --pose"),
        (lambda x: x * np.nan, PAIR, "NaN"),
        (np.asarray, (*PAIR, "--video", "sound.wav", "--face-model", "absent"), "no pictures"),
        (np.asarray, (*PAIR, "--fov-deg", "60"), "go with --video"),
        (np.asarray, (*PAIR, "--plot", "sound.wav"), ".png"),
        (np.asarray, (*PAIR, "--plot", "sound.wav/belief.png"), "cannot write"),
        (np.asarray, (*PAIR, "--view-at", "127.0.0.1:port"), "HOST:PORT"),
    ],
)
def test_a_fault_is_one_message_and_no_estimate(locate, speech, spoil, options, cause):
    outcome = locate(spoil(speech(35, seconds=1)), *options, "--json")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


def test_only_the_chosen_channels_count(locate, speech):
    sound = np.hstack([np.zeros((64_000, 1)), speech(35)])
    outcome = locate(sound, *PAIR, "--channels", "2,1", "--json")
    assert lateral_deg(outcome) == pytest.approx(-35, abs=4)
    Path("rig.yaml").write_text("ears: pair:0.15\nmicrophone: {name: USB, channels: [2, 1]}")
    assert locate(sound, "--ears", "rig.yaml", "--json") == outcome


def test_a_noiseless_talker_who_starts_straight_ahead(locate, speech):
    sound = np.concatenate([speech(0, seconds=14, hiss=0), speech(-50, hiss=0)])
    assert lateral_deg(locate(sound, *PAIR, "--json"), after_s=15) == pytest.approx(-50, abs=5)


def test_a_faint_clean_talker_straight_ahead(locate, speech):
    outcome = locate(speech(0, hiss=1e-5), *PAIR, "--json", subtype="PCM_16")
    assert lateral_deg(outcome) == pytest.approx(0, abs=2)
    assert "or else one signal twice" in outcome.err


def test_a_few_samples_show_no_fault_and_no_talker(locate):
    outcome = locate(np.array([[0.1, 0.3], [0.2, -0.1]]), *PAIR)
    assert outcome.status == 0 and "Nobody" in outcome.err and "--listen-for any" in outcome.err


def test_a_turn_settles_front_and_back(locate, speech):
    pans_deg = [0, 15, 30, 45, 60]
    sound = np.concatenate([speech(130 - pan_deg, seconds=1) for pan_deg in pans_deg])
    rows = [f"{second + part};{pan}" for second, pan in enumerate(pans_deg) for part in (0, 0.99)]
    Path("pose.csv").write_text("\n".join(["Time (s);Pan (deg)", *rows]).replace(".", ","))
    outcome = locate(sound, *PAIR, "--pose", "pose.csv", "--json")
    assert np.median(heard_deg(outcome, after_s=3)) == pytest.approx(130, abs=6)
    assert outcome.rows[-1]["pan_deg"] == pytest.approx(60, abs=2)
    assert "front and back" not in outcome.err


def test_other_sounds_are_followed_when_asked(locate):
    bursts = np.random.default_rng(0).normal(0, 0.1, 48_004) * (np.arange(48_004) % 8000 > 5000)
    hiss = np.random.default_rng(1).normal(0, 1e-3, (48_000, 2))
    sound = np.column_stack([bursts[4:], bursts[:-4]]) + hiss
    outcome = locate(sound, *PAIR, "--listen-for", "any", "--json")
    assert np.sin(np.radians(lateral_deg(outcome))) == pytest.approx(
        4 / 16_000 * 343 / 0.15, abs=0.06
    )


@pytest.mark.parametrize("distance", ["50cm", "150cm", "250cm"])
def test_a_real_array(cli, data, distance):
    Ears.array(SQUARE_M).save("respeaker.npz")
    path = data / f"recordings/respeaker/a180e20_{distance}.wav"
    outcome = cli("locate", path, "--ears", "respeaker.npz", "--json")
    assert abs(np.median(wrap(heard_deg(outcome) - 180))) < 5
    assert "front and back" not in outcome.err


def test_a_video_with_its_own_sound(cli, data, speech):
    """The voice is moved to the face in the middle of the picture, and then away from it."""
    voice, rate = soundfile.read(data / "faces/bbaf2n.flac", dtype="float32", always_2d=True)
    with av.open(data / "faces/bbaf2n.mpg") as clip:
        pictures = [frame.to_ndarray(format="bgr24") for frame in clip.decode(video=0)]
    causes = []
    for name, lag in ("ahead.mkv", 0), ("aside.mkv", round(rate * 0.15 / 343 * 0.8)):
        sound = np.column_stack([voice[:, 0], np.roll(voice[:, 0], lag)])
        sound += np.random.default_rng(0).normal(0, 3e-4, sound.shape)
        write_video(name, pictures, sound, rate)
        model = next((data / "models").glob("*.onnx"))
        outcome = cli("locate", name, *PAIR, "--video", name, "--face-model", model, "--json")
        assert lateral_deg(outcome) == pytest.approx(53 if lag else 0, abs=7)
        causes.append(np.median([row["common_cause"] for row in outcome.rows if row["active"]]))
    assert causes[0] > 0.5 > causes[1]


def write_video(name, pictures, sound, rate):
    with av.open(name, "w") as container:
        video = container.add_stream("mpeg4", 25, bit_rate=4_000_000)
        video.codec_context.height, video.codec_context.width = pictures[0].shape[:2]
        audio = container.add_stream("pcm_f32le", rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(sound.reshape(1, -1), "flt", "stereo")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(audio.encode(frame))
        for picture in pictures:
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(video.encode())


def test_a_simulated_folder_needs_no_ears_and_shows_its_truth(cli):
    Path("scene.yaml").write_text(
        "duration_s: 4\ntalkers: [{azimuth_deg: -60, speaks_s: [[1, 4]]}]"
    )
    assert cli("simulate", "scene.yaml", "-o", "session").status == 0
    outcome = cli("locate", "session", "--json")
    assert np.median(heard_deg(outcome, after_s=2.5)) == pytest.approx(-60, abs=6)
    assert outcome.rows[0]["true_azimuth_deg"] is None
    assert {row["true_azimuth_deg"] for row in outcome.rows} == {None, -60}
    Path("rig.yaml").write_text("ears: sphere:0.0875\nmicrophone: {name: USB, channels: [1, 0]}")
    mapped_once = cli("locate", "session", "--ears", "rig.yaml", "--json")
    assert np.median(heard_deg(mapped_once, after_s=2.5)) == pytest.approx(-60, abs=6)


def test_a_folder_made_by_hand(cli, speech):
    soundfile.write("audio.wav", speech(20), 16_000)
    Path("recording.yaml").write_text(*examples("formats.md", "yaml"))
    Path("poses.csv").write_text("time_s,pan_deg\n0,30\n4,30")
    assert np.median(heard_deg(cli("locate", ".", "--json"))) == pytest.approx(50, abs=5)


@pytest.mark.parametrize("name", ["belief.png", "belief.svg", "belief.PDF"])
def test_a_plot_replaces_only_an_earlier_plot(locate, speech, name):
    sound = speech(35, seconds=1)
    for _ in range(2):
        assert locate(sound, *PAIR, "--plot", name).status == 0
    Path(name).write_text("a holiday snap")
    assert "exists already" in locate(sound, *PAIR, "--plot", name).err
    assert Path(name).read_text() == "a holiday snap"


def test_memory_does_not_grow_with_the_file(cli, speech, monkeypatch):
    monkeypatch.setattr("activeloc.files.ahead.BATCH_VALUES", 10_000)  # its lead varies by chance
    peaks = []
    for repeats in (1, 4, 20):  # the first loads the libraries
        soundfile.write("sound.wav", np.tile(speech(35), (repeats, 1)), 16_000)
        tracemalloc.start()
        assert cli("locate", "sound.wav", *PAIR).status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 500_000


def test_a_closed_pipe_is_quiet(speech):
    soundfile.write("sound.wav", speech(35, seconds=60), 16_000)
    command = [sys.executable, "-m", "activeloc", "locate", "sound.wav", *PAIR, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_manuals_examples(cli, speech):
    soundfile.write("meeting.wav", sound := speech(35), 16_000)
    soundfile.write("six-channels.wav", np.tile(sound, 3), 16_000)
    Path("pose.csv").write_text(*examples("formats.md", "csv"))
    commands = "".join(examples("locate.md", "sh")).splitlines()
    assert len(commands) > 3
    for command in commands:
        outcome = cli(*command.split()[1:])
        assert outcome.status == 0, outcome.err
    fields = cli("locate", "session", "--json").rows[0]
    assert all(f"`{name}`" in (DOCS / "formats.md").read_text("utf-8") for name in fields)


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
