"""A live camera that always gives its newest picture, and outlasts being unplugged."""

import os
import re
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread

import cv2
import numpy as np

from activeloc.arrays import Image
from activeloc.devices import HEALTHY, Frame
from activeloc.errors import DeviceError
from activeloc.hardware.clock import Clock
from activeloc.settings.rig import CameraSettings, without_secrets
from activeloc.sighting import Sighting

FRAME_INTERVAL_S = 0.06
"""At most about 15 pictures a second are searched for faces."""
WATCHDOG_S = 0.8
OPEN_TIMEOUT_S = 5.0
RETRY_S = 0.5
SETTLE_S = 0.3
"""Pictures that queued up while the camera opened are passed over for this long."""


class LiveCamera:
    """One thread takes every picture, so none grows old in a buffer. Another finds the faces."""

    def __init__(
        self,
        settings: CameraSettings,
        clock: Clock,
        detect: Callable[[Image, float], Sighting] | None = None,
    ) -> None:
        self._settings, self._clock, self._detect = settings, clock, detect
        self._taken: SimpleQueue[tuple[Image, float] | None] = SimpleQueue()
        self._ready: deque[Frame] = deque(maxlen=8)
        self._idle, self._closed = Event(), Event()
        self._error: Exception | None = None
        self._idle.set()
        capture = _open(settings)
        self._grabbed_s = time.monotonic()
        self._threads = [
            Thread(target=self._watch, args=[capture], name="camera", daemon=True),
            Thread(target=self._search, name="faces", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    @property
    def health(self) -> str:
        return HEALTHY if time.monotonic() - self._grabbed_s < WATCHDOG_S else "lost; reconnecting"

    def read(self, time_s: float) -> Frame | None:
        if self._error:
            raise self._error
        newest = None
        while self._ready and self._ready[0].time_s <= time_s:
            newest = self._ready.popleft()
        return newest if newest and newest.time_s <= time_s else None

    def close(self) -> None:
        self._closed.set()
        self._taken.put(None)
        for thread in self._threads:
            thread.join(OPEN_TIMEOUT_S)

    def _watch(self, capture: cv2.VideoCapture) -> None:
        self._use(capture)
        while not self._closed.wait(RETRY_S):
            with suppress(DeviceError, cv2.error):
                self._use(_open(self._settings))

    def _use(self, capture: cv2.VideoCapture) -> None:
        with suppress(cv2.error):
            self._grab(capture)
        capture.release()  # or the device would be busy when it is opened again

    def _grab(self, capture: cv2.VideoCapture) -> None:
        """Take pictures until the camera fails."""
        due_s = time.monotonic() + SETTLE_S
        while not self._closed.is_set() and capture.grab():
            self._grabbed_s = now_s = time.monotonic()
            time_s = self._clock.audio_s(now_s - self._settings.latency_s)
            if now_s >= due_s and time_s >= 0 and self._idle.is_set():
                decoded, image = capture.retrieve()
                if decoded:
                    due_s = now_s + FRAME_INTERVAL_S
                    self._idle.clear()
                    self._taken.put((np.asarray(image, np.uint8), time_s))

    def _search(self) -> None:
        try:
            while taken := self._taken.get():
                self._ready.append(Frame(*taken, self._detect(*taken) if self._detect else None))
                self._idle.set()
        except Exception as error:
            self._error = error


def _open(settings: CameraSettings) -> cv2.VideoCapture:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # quiet: its messages hold passwords
    os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "3")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    source = settings.source
    if isinstance(source, str) and re.match(r"\w+://", source):
        limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(OPEN_TIMEOUT_S * 1000)]
        limits += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(WATCHDOG_S * 1000)]
        capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, limits)
    elif isinstance(source, str) and Path(source).is_file():
        raise DeviceError(f"{source} is a file, not a camera: use `activeloc locate --video`")
    else:
        is_path = isinstance(source, str) and not source.isdigit()
        capture = (
            cv2.VideoCapture(source, cv2.CAP_V4L2) if is_path else cv2.VideoCapture(int(source))
        )
        # OpenCV prefers raw pictures, which fill a USB 2 bus and then come a few times a second.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
    if not capture.isOpened():
        raise DeviceError(
            f"cannot open the camera {without_secrets(str(source))}. It may be unplugged or in "
            "use, or you may not be in the group `video`. `activeloc devices` lists the cameras"
        )
    if not any(capture.grab() for _ in range(2)):
        capture.release()
        raise DeviceError(
            f"the camera {without_secrets(str(source))} opens but gives no pictures. If it is a "
            "Raspberry Pi's camera module, which OpenCV cannot read, stream it and give the URL"
        )
    return capture
