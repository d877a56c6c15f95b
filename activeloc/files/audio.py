"""Sound files, read a block at a time."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soundfile

from activeloc.arrays import Floats
from activeloc.devices import Block, as_float32
from activeloc.errors import InputError
from activeloc.files.paths import require_file

if TYPE_CHECKING:
    from activeloc.files.video import VideoSound

MAX_CHANNELS = 64
CHUNK_SAMPLES = 16_384

log = logging.getLogger(__name__)


class AudioFile:
    """A sound file, or the sound of a video, as a microphone."""

    def __init__(self, path: Path, channels: Sequence[int] | None = None, block_s: float = 0.1):
        self.path = path
        self._source = _open(path)
        self.sample_rate: int = self._source.sample_rate
        self.channels: int = self._source.channels
        self.duration_s: float | None = self._source.duration_s
        if self.channels > MAX_CHANNELS:
            raise InputError(f"{path} has {self.channels} channels; the limit is {MAX_CHANNELS}")
        every = channels is None or list(channels) == list(range(self.channels))
        self._chosen = slice(None) if every else list(channels or ())
        self._block_samples = max(1, int(block_s * self.sample_rate))
        self._chunks = self._source.blocks()
        self._pending: Floats = np.empty((0, len(channels or range(self.channels))), np.float32)
        self._position = 0

    def take(self, count: int) -> Floats:
        """The next `count` samples, or fewer at the end."""
        earlier = []
        while len(self._pending) < count and (chunk := next(self._chunks, None)) is not None:
            earlier.append(self._pending)
            count -= len(self._pending)
            self._pending = np.ascontiguousarray(chunk[:, self._chosen])
        samples, self._pending = self._pending[:count], self._pending[count:]
        if earlier:
            samples = np.concatenate([*earlier, samples])
        self._position += len(samples)
        return samples

    def read(self) -> Block | None:
        samples = self.take(self._block_samples)
        if self._position == 0:
            raise InputError(f"{self.path} holds no sound: it has no samples")
        return Block(samples, self._position / self.sample_rate) if len(samples) else None

    def close(self) -> None:
        self._source.close()


def read_audio(path: Path) -> tuple[Floats, int]:
    """A whole file as (samples, channels), and its sample rate."""
    with closing(AudioFile(path, block_s=10)) as file:
        return np.concatenate([block.samples for block in iter(file.read, None)]), file.sample_rate


def check_channels(
    chosen: Sequence[int] | None, available: int, needed: int, name: object
) -> tuple[int, ...]:
    """Which of a file's channels are the ears."""
    has = f"{name} has {available} channels" if available > 1 else f"{name} is mono"
    if available < needed:
        raise InputError(f"{has}, but these ears need {needed} channels, one for each microphone")
    if chosen is None:
        if available > needed:
            example = ",".join(map(str, range(needed)))
            raise InputError(
                f"{has} and the ears have {needed}: choose, as in --channels {example}"
            )
        return tuple(range(needed))
    if len(chosen) != needed or len(set(chosen)) != needed:
        raise InputError(f"these ears need {needed} different channels, not {list(chosen)}")
    if missing := [channel for channel in chosen if not 0 <= channel < available]:
        raise InputError(f"{has}, numbered 0 to {available - 1}: there is no channel {missing[0]}")
    return tuple(chosen)


def _open(path: Path) -> _Libsndfile | VideoSound:
    require_file(path)
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty")
    if path.suffix.lower() == ".raw":
        raise InputError(f"{path} does not state its rate or channels: convert it to WAV")
    with suppress(soundfile.LibsndfileError):
        sound = _Libsndfile(path)
        if sound.duration_s != 0 or path.stat().st_size < 4096:
            return sound
        sound.close()  # a recorder crashed before it wrote the length, which FFmpeg does without
    from activeloc.files.video import VideoSound

    return VideoSound(path)


class _Onward(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        return False  # or every read ends in a seek, which puts a dropout into an MP3


class _Libsndfile:
    """WAV, FLAC, Ogg, MP3, AIFF, CAF and their kin."""

    def __init__(self, path: Path) -> None:
        path.open("rb").close()  # libsndfile would not say why it cannot be opened
        self._path, self._file = path, _Onward(bytes(path))
        self.sample_rate, self.channels = self._file.samplerate, self._file.channels
        self._frames = self._file.frames if self._file.frames < 2**62 else None
        self._header = self._file.extra_info
        # libsndfile guesses at these from the samples, and reads a faint one as loud noise.
        self._padded = "in 32 bit containers" in self._header and self._file.subtype != "FLOAT"
        if self._padded:
            self._frames = int(re.findall(r"data : (\d+)", self._header)[0]) // (4 * self.channels)
        self.duration_s = None if self._frames is None else self._frames / self.sample_rate

    def blocks(self) -> Iterator[Floats]:
        position = 0
        with suppress(soundfile.LibsndfileError):
            for chunk in self._unpadded() if self._padded else self._decoded():
                position += len(chunk)
                yield chunk
        self._warn_if_partial(position)

    def _warn_if_partial(self, frames_read: int) -> None:
        seconds = frames_read / self.sample_rate
        missing = (self._frames or 0) - frames_read > self.sample_rate / 10
        # A program that writes to a pipe cannot know the length, and announces the largest.
        if missing or re.search(r"(data|SSND) : (?!4294967295)\d+ \(should be", self._header):
            log.warning(f"{self._path} is cut short or damaged: only {seconds:.1f} s can be read")
        sizes = re.search(r"RIFF : (\d+).*Bytes/sec +: (\d+)", self._header, re.DOTALL)
        if sizes and self._path.stat().st_size > int(sizes[1]) + int(sizes[2]):
            log.warning(
                f"{self._path} goes on past the {seconds:.1f} s that its header announces. If its "
                "recorder crashed or passed 4 GB: ffmpeg -ignore_length 1 -i FILE whole.flac"
            )

    def _decoded(self) -> Iterator[Floats]:
        # NumPy scales 16-bit samples four times as fast as libsndfile does.
        kind = "int16" if self._file.subtype == "PCM_16" else "float32"
        while len(chunk := self._file.read(CHUNK_SAMPLES, kind, always_2d=True)):
            yield as_float32(chunk)

    def _unpadded(self) -> Iterator[Floats]:
        """24 bits in four bytes: the low three, as `arecord -f S24_LE` has it, or the high."""
        with self._path.open("rb") as file:
            file.seek(file.read(1 << 20).find(b"data") + 8)
            left, frame = self._frames or 0, f"({self.channels},)<i4"
            while len(words := np.fromfile(file, frame, min(left, CHUNK_SAMPLES))):
                left -= len(words)
                yield as_float32(words << 8 if (words & 0xFF).any() else words)

    def close(self) -> None:
        self._file.close()
