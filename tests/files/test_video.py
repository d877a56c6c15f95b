import math
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest

from activeloc.devices import Frame
from activeloc.errors import InputError
from activeloc.files.video import VideoCamera, VideoSound, VideoWriter, read_frames

RATE = 48_000


def film(path, *, codecs=("mpeg4", "aac"), start_s=0, rotation=0, without_s=(9, 9), options=None):
    """Two seconds, with a flash in the top left corner and a click on the left, both at 1 s."""
    with av.open(path, "w", options=options) as file:
        file.metadata["title"] = "Reunion"
        pictures = file.add_stream(codecs[0], 30, width=64, height=48)
        sound = file.add_stream(codecs[1], RATE, layout="stereo")
        if rotation:
            pictures.set_display_rotation(rotation)
        for index in range(60):
            image, samples = np.zeros((48, 64, 3), np.uint8), np.zeros((2, 1600), np.float32)
            if index == 30:
                image[:16, :16], samples[0, :8] = 255, 0.9
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            part = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
            picture.pts, part.pts = index + 30 * start_s, 1600 * index + RATE * start_s
            part.sample_rate = RATE
            file.mux(pictures.encode(picture))
            packets = sound.encode(part)
            if not without_s[0] <= index / 30 < without_s[1]:
                file.mux(packets)
        file.mux(pictures.encode() + sound.encode())
    return path


def flash(path):
    return max(read_frames(path, math.inf), key=lambda frame: frame.image.mean())


def sound_of(path):
    with closing(VideoSound(path)) as sound:
        return np.concatenate(list(sound.blocks()))


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.mp4", {}),
        ("a.mov", {"codecs": ("mpeg4", "pcm_s16le")}),
        ("a.mkv", {"codecs": ("libx264", "flac")}),
        ("a.webm", {"codecs": ("libvpx", "libopus")}),
        ("late.ts", {"codecs": ("mpeg2video", "mp2"), "start_s": 7}),
        ("gap.mkv", {"codecs": ("mpeg4", "pcm_s16le"), "without_s": (0.3, 0.6)}),
    ],
)
def test_a_flash_and_its_click_come_at_one_time(tmp_path, name, how):
    path = film(tmp_path / name, **how)
    samples = np.abs(sound_of(path))
    assert samples[:, 0].argmax() / RATE == pytest.approx(flash(path).time_s, abs=0.005)
    assert flash(path).time_s == pytest.approx(1, abs=0.03)
    assert samples[:, 1].max() < 0.1 < samples[:, 0].max()


def test_a_phone_held_upright_is_turned_as_players_turn_it(tmp_path):
    image = flash(film(tmp_path / "a.mp4", rotation=-90)).image  # a quarter turn clockwise
    assert image.shape == (64, 48, 3)
    assert image[:12, -12:].min() > 200


def test_the_camera_gives_each_picture_once_and_none_early(tmp_path):
    with closing(VideoCamera(film(tmp_path / "a: b.mp4"))) as camera:
        read = [(now_s, camera.read(now_s)) for now_s in np.arange(0, 3, 0.01)]
    assert all(0 <= now_s - frame.time_s < 0.011 for now_s, frame in read if frame)
    times_s = [frame.time_s for _, frame in read if frame]
    assert times_s == pytest.approx(np.arange(30) / 15, abs=1e-3)


@pytest.mark.parametrize("size", [(48, 64), (47, 63)])
def test_written_pictures_keep_their_times_even_if_never_closed(tmp_path, size):
    times_s = 0.5 + np.cumsum(np.random.default_rng(0).uniform(0.02, 0.1, 60))
    with closing(VideoWriter(tmp_path / "a.mkv")) as writer:
        for index, time_s in enumerate(times_s):
            writer.write(Frame(np.full((*size, 3), 4 * index, np.uint8), time_s))
        assert list(read_frames(tmp_path / "a.mkv", math.inf))[-1].time_s > times_s[-1] - 0.5
    frames = list(read_frames(tmp_path / "a.mkv", math.inf))
    assert [frame.time_s for frame in frames] == pytest.approx(times_s, abs=1e-3)
    assert [frame.image.mean() for frame in frames] == pytest.approx(4 * np.arange(60), abs=4)
    assert frames[0].image.shape[:2] == size


def test_a_title_in_an_old_encoding_does_no_harm(tmp_path):
    path = film(tmp_path / "a.mkv")
    path.write_bytes(path.read_bytes().replace(b"Reunion", "Réunion".encode("latin-1")))
    assert flash(path).time_s == pytest.approx(1, abs=0.03)


def test_a_full_disk_is_an_os_error():
    with (
        closing(VideoWriter(Path("/dev/full"))) as writer,
        pytest.raises(OSError, match="No space"),
    ):
        for index in range(30):
            writer.write(Frame(np.zeros((48, 64, 3), np.uint8), index / 15))


def test_a_truncated_file_gives_what_it_has_with_a_warning(tmp_path, caplog):
    path = film(tmp_path / "a.mkv", codecs=("mpeg4", "pcm_s16le"))
    assert len(sound_of(path)) == 2 * RATE
    assert not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 0.5 * RATE < len(sound_of(path)) < 1.1 * RATE
    assert "cut short" in caplog.text


def test_what_is_missing_is_named(tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    with closing(VideoWriter(tmp_path / "mute.mkv")) as writer:
        writer.write(Frame(np.zeros((48, 64, 3), np.uint8), 0))
    with av.open(str(tmp_path / "dark.wav"), "w") as file:
        part = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        part.sample_rate = RATE
        file.mux(file.add_stream("pcm_s16le", RATE, layout="mono").encode(part))
    for reader, name, cause in [
        (VideoCamera, "absent.mp4", "does not exist"),
        (VideoCamera, "text.mp4", "cannot be read"),
        (VideoCamera, "dark.wav", "has no pictures"),
        (VideoSound, "mute.mkv", "has no sound"),
    ]:
        with pytest.raises(InputError, match=cause):
            reader(tmp_path / name)
