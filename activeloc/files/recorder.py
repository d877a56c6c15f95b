"""Writing a recording, so that it can be read whenever the writing stops."""

import logging
import os
import struct
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self

from activeloc.devices import as_float32
from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.files import recording
from activeloc.files.output import new_folder, sync
from activeloc.files.poses import state_row
from activeloc.inference.pose import Motor
from activeloc.loop import Tick
from activeloc.settings.text import to_yaml
from activeloc.settings.tuning import Tuning

if TYPE_CHECKING:
    from activeloc.files.video import VideoWriter

SAVE_EVERY_S = 0.25
SYNC_EVERY_S = 0.7
"""Robots are often stopped by pulling the plug."""
MAX_RIFF_BYTES = 2**32 - 1

log = logging.getLogger(__name__)


class Recorder:
    """Keeps each tick of the loop in a new folder. `attach` names further texts to keep.

    It waits for the disk, so a live loop calls it from another thread. When `live`, a full disk
    ends the recording with a warning, and the robot carries on.
    """

    def __init__(
        self,
        folder: Path,
        sample_rate: int,
        ears: Ears,
        *,
        tuning: Tuning | None = None,
        motor: Motor | None = None,
        attach: Mapping[str, str] | None = None,
        live: bool = True,
    ) -> None:
        self.folder = new_folder(folder)
        self._format, self._live = (sample_rate, ears.channels), live
        self._closing = ExitStack()
        self._files: dict[str, BinaryIO] = {}
        self._video: VideoWriter | None = None
        self._samples, self._stopped = 0, False
        self._saved_s = self._synced_s = 0.0
        self._file(recording.AUDIO).write(wav_header(*self._format, 0))
        manifest = recording.Manifest(tuning=tuning or Tuning(), motor=motor)
        ears.save(folder / manifest.ears)
        for name, text in {**(attach or {}), recording.MANIFEST: to_yaml(manifest)}.items():
            self._file(name).write(text.encode())
        self._write_row(recording.POSES, recording.BLOCK_COLUMNS)
        self._save()

    def add(self, tick: Tick, truth: tuple[float | None, float | None] | None = None) -> None:
        """`truth` is the talker's azimuth and elevation in degrees; both None in silence."""
        if self._stopped:
            return
        try:
            self._write(tick, truth)
            if tick.block.time_s >= self._saved_s + SAVE_EVERY_S:
                self._save()
                self._saved_s = tick.block.time_s
                if self._live and self._saved_s >= self._synced_s + SYNC_EVERY_S:
                    self._sync()
        except OSError as error:
            self._give_up(error)

    def _write(self, tick: Tick, truth: tuple[float | None, float | None] | None) -> None:
        samples, time_s = tick.block
        self._file(recording.AUDIO).write(as_float32(samples).tobytes())
        self._samples += len(samples)
        self._write_row(recording.POSES, [*state_row(time_s, tick.head), len(samples)])
        if truth is not None:
            if recording.TRUTH not in self._files:
                self._write_row(recording.TRUTH, recording.TRUTH_COLUMNS)
            self._write_row(recording.TRUTH, [time_s, *truth])
        if tick.sighting:
            taken_s = (tick.frame or tick.sighting).time_s
            seen = recording.Seen(
                taken_s=time_s if taken_s is None else taken_s,
                delivered_s=time_s,
                in_video=tick.frame is not None,
                sighting=tick.sighting,
            )
            if tick.frame:
                self._video_writer().write(tick.frame)
            self._file(recording.FACES).write(f"{seen.model_dump_json()}\n".encode())

    def _write_row(self, name: str, values: Iterable[str | float | None]) -> None:
        # A float's text reads back as the same float, so a replay is exact.
        line = ",".join("" if value is None else format(value) for value in values)
        self._file(name).write(f"{line}\n".encode())

    def _file(self, name: str) -> BinaryIO:
        if name not in self._files:
            self._files[name] = self._closing.enter_context((self.folder / name).open("xb"))
        return self._files[name]

    def _video_writer(self) -> VideoWriter:
        if self._video is None:
            from activeloc.files.video import VideoWriter

            self._video = VideoWriter(self.folder / recording.VIDEO)
            self._closing.callback(self._video.close)
        return self._video

    def _save(self) -> None:
        """The sound's header goes last: all that it announces is then in every file."""
        for file in self._files.values():
            file.flush()
        audio = self._files[recording.AUDIO]
        audio.seek(0)
        audio.write(wav_header(*self._format, self._samples))
        audio.seek(0, os.SEEK_END)
        audio.flush()

    def _sync(self) -> None:
        sync(*self.folder.iterdir(), self.folder)
        self._synced_s = self._saved_s

    def _give_up(self, error: OSError) -> None:
        self._stopped = True
        with suppress(OSError):
            self._closing.close()
        message = f"the recording in {self.folder} ends at {self._saved_s:.1f} s: {error.strerror}"
        if not self._live:
            raise InputError(message) from error
        log.warning(message)

    def close(self) -> None:
        if not self._stopped:
            try:
                self._save()
                self._closing.close()
                self._sync()
            except OSError as error:
                self._give_up(error)
        self._stopped = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def wav_header(sample_rate: int, channels: int, samples: int) -> bytes:
    """For 32-bit floats. Past 4 GB it becomes RF64 (EBU 3306), in the same number of bytes.

    Sound libraries write the header only on closing, which a killed process never does.
    """
    width = 4 * channels
    size = samples * width
    total = 86 + size
    large = total > MAX_RIFF_BYTES
    riff, spare = (b"RF64", b"ds64") if large else (b"RIFF", b"JUNK")
    chunks = (
        ("4sI4s", riff, 2**32 - 1 if large else total, b"WAVE"),
        ("4sIQQQI", spare, 28, total, size, samples, 0),
        ("4sIHHIIHHH", b"fmt ", 18, 3, channels, sample_rate, sample_rate * width, width, 32, 0),
        ("4sII", b"fact", 4, min(samples, 2**32 - 1)),
        ("4sI", b"data", 2**32 - 1 if large else size),
    )
    return b"".join(struct.pack(f"<{layout}", *values) for layout, *values in chunks)
