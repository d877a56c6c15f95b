"""The real OpenCV, reading an MJPEG stream on loopback."""

import time
from threading import Event

import cv2
import numpy as np
import pytest

from activeloc.errors import DeviceError
from activeloc.hardware.camera import LiveCamera
from activeloc.settings.rig import CameraSettings
from tests.hardware.sense_emulators import until


def next_frame(camera):
    return until(lambda: camera.read(time.monotonic()))


def test_a_slow_detector_delays_no_reader_and_is_given_no_old_picture(webcam, clock, keep):
    may_finish = Event()
    settings = CameraSettings(source=webcam.url, latency_s=0)
    camera = keep(LiveCamera(settings, clock, lambda image, time_s: may_finish.wait()))
    sent = len(webcam.sent_s)
    until(lambda: len(webcam.sent_s) > sent + 30)
    assert camera.read(time.monotonic()) is None

    released_s = time.monotonic()
    may_finish.set()
    frames = [next_frame(camera) for _ in range(6)][1:]
    assert all(frame.sighting for frame in frames)
    assert webcam.when_sent_s(frames[0].image) > released_s - 0.5
    assert 0 < np.median([f.time_s - webcam.when_sent_s(f.image) for f in frames]) < 0.25


@pytest.mark.parametrize("fault", ["unplugged", "hung"])
def test_a_lost_camera_is_noticed_and_reconnected(webcam, clock, keep, fault):
    camera = keep(LiveCamera(CameraSettings(source=webcam.url), clock))
    next_frame(camera)
    if fault == "hung":
        webcam.running.clear()
    else:
        webcam.plugged = False
    until(lambda: camera.health == "lost; reconnecting")
    time.sleep(0.3)
    lost_s = time.monotonic()
    webcam.plugged = True
    webcam.running.set()
    until(lambda: webcam.when_sent_s(next_frame(camera).image) > lost_s)
    until(lambda: camera.health == "ok")


def test_a_detector_that_fails_is_not_passed_over(webcam, clock, keep):
    camera = keep(LiveCamera(CameraSettings(source=webcam.url), clock, lambda *_: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        next_frame(camera)


def test_a_missing_camera_is_named_without_its_password(webcam, clock, tmp_path, capfd):
    webcam.plugged = False
    for source in (webcam.url.replace("//", "//me:secret@") + "?key=secret", tmp_path / "video9"):
        with pytest.raises(DeviceError, match="cannot open the camera") as fault:
            LiveCamera(CameraSettings(source=str(source)), clock)
        assert "secret" not in str(fault.value) + capfd.readouterr().err


@pytest.fixture
def v4l2(monkeypatch):
    """What OpenCV's cap_v4l.cpp does: one user at a time, and raw pictures unless asked."""

    class Capture:
        is_busy, streams, damaged, pixel_format = False, True, 0, "YUYV"

        def __init__(self, *_):
            self._is_open, Capture.is_busy = not Capture.is_busy, True

        def isOpened(self):
            return self._is_open

        def set(self, name, value):
            if name == cv2.CAP_PROP_FOURCC:
                Capture.pixel_format = value.to_bytes(4, "little").decode()

        def grab(self):
            time.sleep(0.02)
            return Capture.streams

        def retrieve(self):
            if Capture.damaged:
                Capture.damaged -= 1
                raise cv2.error("imdecode: !buf.empty()")
            return True, np.zeros((48, 64, 3), np.uint8)

        def release(self):
            Capture.is_busy = False

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    return Capture


def test_a_usb_camera_sends_jpeg_and_outlasts_a_damaged_picture(v4l2, clock, keep):
    v4l2.damaged = 2
    assert next_frame(keep(LiveCamera(CameraSettings(), clock))).image.shape == (48, 64, 3)
    assert (v4l2.pixel_format, v4l2.damaged) == ("MJPG", 0)


def test_a_camera_that_opens_but_never_streams_is_refused(v4l2, clock):
    v4l2.streams = False
    with pytest.raises(DeviceError, match="gives no pictures"):
        LiveCamera(CameraSettings(), clock)
    assert not v4l2.is_busy
