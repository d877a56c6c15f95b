"""A recorded folder, and devices that replay it. docs/formats.md describes the format."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from activeloc.devices import Block, Camera, Frame, Head, HeadState, Microphone
from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.files.audio import AudioFile
from activeloc.files.poses import COLUMNS, PoseLog, head_state
from activeloc.files.table import Table
from activeloc.geometry import Pose
from activeloc.inference.pose import Motor
from activeloc.settings.models import Document, read_settings
from activeloc.settings.tuning import Tuning
from activeloc.sighting import Sighting

MANIFEST = "recording.yaml"
AUDIO = "audio.wav"
POSES = "poses.csv"
TRUTH = "truth.csv"
FACES = "faces.jsonl"
VIDEO = "video.mkv"
BLOCK_COLUMNS = (*COLUMNS, "samples")
TRUTH_COLUMNS = ("time_s", "true_azimuth_deg", "true_elevation_deg")
MAX_BLOCK_SAMPLES = 10_000_000


class Manifest(Document):
    """How the sound was listened to."""

    ears: str = "ears.npz"
    tuning: Tuning = Tuning()
    motor: Motor | None = None


class Seen(BaseModel):
    """A line of the faces file."""

    model_config = ConfigDict(ser_json_inf_nan="strings", defer_build=True)

    taken_s: float
    delivered_s: float
    """The end of the block of sound after which the localizer saw it."""
    in_video: bool
    """The video's next picture is the one in which these faces were found."""
    sighting: Sighting


class Replay(NamedTuple):
    microphone: Microphone
    head: Head | None
    camera: Camera | None


class Recording:
    """A folder that `simulate` or `run --record` wrote, or one made like it."""

    def __init__(self, folder: Path) -> None:
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not a recording: it has no {MANIFEST}")
        self.folder = folder
        self.manifest = read_settings(folder / MANIFEST, Manifest)
        self.ears = Ears.from_spec(self.manifest.ears, folder)
        audio = AudioFile(folder / AUDIO)
        audio.close()
        self.sample_rate, self.duration_s = audio.sample_rate, audio.duration_s or 0.0

    def devices(self, pictures: bool = False, channels: tuple[int, ...] | None = None) -> Replay:
        """The devices, for the caller to close. The camera gives the faces that were found at
        the time; with `pictures`, it gives them inside the video's frames."""
        audio, poses = AudioFile(self.folder / AUDIO, channels), self.folder / POSES
        camera = RecordedCamera(self.folder, pictures) if (self.folder / FACES).exists() else None
        if not poses.exists():
            return Replay(audio, None, camera)
        table = Table(poses, BLOCK_COLUMNS, unfinished=True)
        if "samples" not in table.names:
            return Replay(audio, PoseLog(poses, self.duration_s), camera)
        microphone = RecordedMicrophone(audio, table)
        return Replay(microphone, RecordedHead(microphone), camera)


class RecordedMicrophone:
    """The very blocks that the live microphone gave, with their gaps."""

    def __init__(self, audio: AudioFile, table: Table) -> None:
        self.sample_rate = audio.sample_rate
        self.state = HeadState()
        self._audio, self._table, self._rows = audio, table, iter(table)

    def read(self) -> Block | None:
        values = next(self._rows, None)
        if values is None:
            if len(self._audio.take(self.sample_rate)) == self.sample_rate:
                raise InputError(f"{self._table.path} ends before the sound does")
            return None
        row = {n: v for n, v in zip(self._table.names, values, strict=True) if not math.isnan(v)}
        if not 0 <= row.get("samples", -1) <= MAX_BLOCK_SAMPLES:
            raise InputError(f"{self._table.path}: no count of samples at {row['time_s']} s")
        self.state = head_state(row)
        samples = self._audio.take(int(row["samples"]))
        return Block(samples, row["time_s"]) if len(samples) == row["samples"] else None

    def close(self) -> None:
        self._audio.close()


class RecordedHead:
    """The head's state at the block that the microphone last gave."""

    def __init__(self, microphone: RecordedMicrophone) -> None:
        self._microphone = microphone

    def read(self, time_s: float) -> HeadState:
        return self._microphone.state

    def move(self, goal: Pose, time_s: float) -> None:
        """What was recorded cannot be steered."""

    def close(self) -> None:
        pass


class RecordedCamera:
    """Each sighting, at the block when the live camera delivered it."""

    def __init__(self, folder: Path, pictures: bool) -> None:
        self._seen = _seen(folder, pictures and (folder / VIDEO).exists())
        self._next = next(self._seen, None)

    def read(self, time_s: float) -> Frame | Sighting | None:
        newest = None
        while self._next and self._next[0] <= time_s:
            newest, self._next = self._next[1], next(self._seen, None)
        return newest

    def close(self) -> None:
        self._next = None


def _seen(folder: Path, pictures: bool) -> Iterator[tuple[float, Frame | Sighting]]:
    frames: Iterator[Frame] = iter(())
    if pictures:
        from activeloc.files.video import read_frames

        frames = read_frames(folder / VIDEO, max_rate_hz=math.inf)
    with (folder / FACES).open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                return  # the recorder was stopped in the middle of a line
            try:
                seen = Seen.model_validate_json(line)
            except ValueError:
                raise InputError(f"{folder / FACES}, line {number} is damaged") from None
            frame = next(frames, None) if seen.in_video else None
            sighting = seen.sighting._replace(time_s=seen.taken_s)
            yield (
                seen.delivered_s,
                Frame(frame.image, seen.taken_s, sighting) if frame else sighting,
            )
