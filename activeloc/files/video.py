"""Video files, through PyAV: pictures with their times, and a video's own sound."""

import logging
import math
from collections.abc import Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from activeloc.arrays import Floats, Image
from activeloc.devices import Frame
from activeloc.errors import InputError
from activeloc.files.paths import require_file

LONGEST_SIDE_PX = 1920
"""Larger pictures are shrunk as they are read."""
MOST_PIXELS = 8192 * 4608
GAP_S = (0.05, 60)
"""A gap of this length in a video's sound is filled with silence, to keep the pictures in step."""

log = logging.getLogger(__name__)


def read_frames(path: Path, max_rate_hz: float = 15) -> Generator[Frame]:
    """The pictures as a player shows them, thinned to about the given rate.

    Time 0 is the start of the file's own sound, or else of the file.
    """
    with _open(path) as container:
        stream = _picture_stream(container, path)
        origin_s, next_s = _origin_s(container), -math.inf
        for index, frame in enumerate(_decode(container, stream, path)):
            stamped = frame.pts is not None
            time_s = frame.time - origin_s if stamped else index / float(stream.guessed_rate or 25)
            if time_s >= next_s:
                next_s = time_s + 0.8 / max_rate_hz  # with slack for uneven stamps
                yield Frame(_as_shown(frame, stream), time_s)


class VideoCamera:
    """A video file as a camera."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._frames = read_frames(path)
        self._next = next(self._frames, None)
        if self._next is None:
            raise InputError(f"{path} has no picture that can be read")

    def read(self, time_s: float) -> Frame | None:
        newest = None
        while self._next and self._next.time_s <= time_s:
            newest, self._next = self._next, next(self._frames, None)
        return newest

    def close(self) -> None:
        self._frames.close()


class VideoSound:
    """The first sound track of any file that FFmpeg reads."""

    def __init__(self, path: Path) -> None:
        self._path, self._container = path, _open(path)
        tracks = self._container.streams.audio
        if not tracks or not tracks[0].codec_context or not tracks[0].codec_context.rate:
            self.close()
            cause = "its encoding or depth is not an ordinary one" if tracks else "it has no track"
            raise InputError(f"{path} has no sound that can be read: {cause}")
        self._stream = tracks[0]
        self.sample_rate: int = self._stream.codec_context.rate
        self.channels: int = self._stream.codec_context.channels
        duration = self._container.duration
        self.duration_s = duration / av.time_base if duration else None

    def blocks(self) -> Iterator[Floats]:
        """The sound as float32 (samples, channels)."""
        to_float = av.AudioResampler("flt")
        due_s = _origin_s(self._container)
        for frame in _decode(self._container, self._stream, self._path):
            if (frame.sample_rate, frame.layout.nb_channels) != (self.sample_rate, self.channels):
                raise InputError(f"the sound of {self._path} changes its rate or channels midway")
            if frame.pts is not None and GAP_S[0] < (gap_s := frame.time - due_s) < GAP_S[1]:
                yield np.zeros((round(gap_s * self.sample_rate), self.channels), np.float32)
                due_s += gap_s
            for part in to_float.resample(frame):
                yield np.asarray(part.to_ndarray(), np.float32).reshape(-1, self.channels)
            due_s += frame.samples / self.sample_rate

    def close(self) -> None:
        self._container.close()


class VideoWriter:
    """Writes every picture with its time, as H.264 in Matroska, which survives being cut short."""

    def __init__(self, path: Path) -> None:
        options = {"cluster_time_limit": "250", "flush_packets": "1"}
        self._container = av.open(path, "w", "matroska", container_options=options)
        quick = {"preset": "ultrafast", "tune": "zerolatency", "threads": "1"}
        self._stream = self._container.add_stream("libx264", 15, quick)
        self._stream.codec_context.time_base = Fraction(1, 1000)
        self._last_ms = -1

    def write(self, frame: Frame) -> None:
        if self._last_ms < 0:
            codec, (height, width) = self._stream.codec_context, frame.image.shape[:2]
            codec.height, codec.width = height, width
            codec.pix_fmt = "yuv444p" if height % 2 or width % 2 else "yuv420p"
        picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame.image), "bgr24")
        picture.pts = self._last_ms = max(self._last_ms + 1, round(1000 * frame.time_s))
        picture.time_base = Fraction(1, 1000)
        try:
            self._container.mux(self._stream.encode(picture))
        except av.FFmpegError as error:
            raise OSError(error.errno, error.strerror) from error

    def close(self) -> None:
        with suppress(av.FFmpegError):  # only the index is left to write, and players do without
            self._container.close()


def _open(path: Path) -> InputContainer:
    require_file(path)
    # A playlist must not lead to the network, nor a colon in a name to another protocol.
    options = {"protocol_whitelist": "file", "max_pixels": str(MOST_PIXELS)}
    try:
        return av.open(path, "r", options=options)
    except av.FFmpegError as error:
        raise InputError(f"{path} cannot be read as sound or video: {error.strerror}") from error


def _picture_stream(container: InputContainer, path: Path) -> av.VideoStream:
    for stream in container.streams.video:
        codec = stream.codec_context
        if codec and not stream.disposition & av.stream.Disposition.attached_pic:
            if codec.width * codec.height > MOST_PIXELS:
                raise InputError(f"the pictures of {path} are larger than the limit, 8192 by 4608")
            return stream
    raise InputError(f"{path} has no pictures")


def _origin_s(container: InputContainer) -> float:
    for stream in container.streams.audio[:1]:
        return float((stream.start_time or 0) * (stream.time_base or 0))
    if "matroska" in container.format.name:  # its clock starts at 0, wherever the first picture is
        return 0.0
    return (container.start_time or 0) / av.time_base


def _decode(container: InputContainer, stream: av.stream.Stream, path: Path) -> Iterator[Any]:
    """What can be decoded of a stream, with a warning if that is not all of it."""
    damaged, end_s = False, 0.0
    try:
        for packet in container.demux():
            if packet.pts is not None and packet.time_base:
                end_s = max(end_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            try:
                yield from packet.decode() if packet.stream is stream else ()
            except av.FFmpegError:
                damaged = True
    except av.FFmpegError:
        damaged = True
    if damaged or end_s < (container.duration or 0) / av.time_base - 0.5:
        log.warning(f"{path} is cut short or damaged, and only a part of it can be read")


def _as_shown(frame: av.VideoFrame, stream: av.VideoStream) -> Image:
    """With square pixels, and turned as a phone's file asks."""
    size = np.array([frame.width * float(stream.sample_aspect_ratio or 1), frame.height])
    width, height = np.maximum(1, size * min(1, LONGEST_SIDE_PX / size.max())).round().astype(int)
    image = frame.to_ndarray(width=int(width), height=int(height), format="bgr24")
    return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)), np.uint8)
