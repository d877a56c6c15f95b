"""A scene file: the room, the robot, and who and what makes sound."""

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from activeloc.arrays import Floats
from activeloc.settings.models import Document, FilePath, Settings, read_settings, resolve
from activeloc.settings.text import to_yaml
from activeloc.settings.tuning import EarsSetting, Tuning
from activeloc.sim.camera import CameraSettings
from activeloc.sim.places import LONGEST_S, NEAREST_M, Place, Point, Route, Time, Waypoint, inside
from activeloc.sim.sounds import NOISES, VOICES
from activeloc.sim.surroundings import RoomSettings

if TYPE_CHECKING:
    from activeloc.inference.pose import Motor

BUILT_IN = Path(__file__).with_name("built_in.yaml")
EAR_HEIGHT_M = 1.3
MOST_SOURCES = 16
MOST_STEPS = 1000

Turns = tuple[tuple[float, float], ...]


def _sound(name: str, info: ValidationInfo) -> str:
    if name.strip().lower() in VOICES + NOISES:
        return name.strip().lower()
    if not (path := resolve(name, info)).is_file():
        raise ValueError(f"{name!r} is not a file, nor one of: {', '.join(VOICES + NOISES)}")
    return str(path.absolute())


def _in_order(turns_s: Turns) -> Turns:
    if any(a >= b for a, b in turns_s) or any(a[1] > b[0] for a, b in pairwise(turns_s)):
        raise ValueError("list [start, end] times in order, with no overlap")
    return turns_s


def _require_rising(name: str, times_s: list[float]) -> None:
    if any(a >= b for a, b in pairwise(times_s)):
        raise ValueError(f"each time_s of {name} must be later than the one before")


SoundName = Annotated[str, AfterValidator(_sound)]
Spans = Annotated[tuple[tuple[Time, Time], ...], AfterValidator(_in_order)]
Level = Annotated[float, Field(ge=0, le=120)]
Pan = Annotated[float, Field(ge=-360, le=360)]
Tilt = Annotated[float, Field(ge=-90, le=90)]


class Source(Place):
    level_db: Level = 60
    """Sound pressure level at 1 m."""
    walk: tuple[Waypoint, ...] = Field((), max_length=MOST_STEPS)

    @model_validator(mode="after")
    def _walks_forward(self) -> Self:
        _require_rising("walk", [waypoint.time_s for waypoint in self.walk])
        return self

    def route(self, head_m: Floats) -> Route:
        return Route(self, self.walk, head_m)


class TalkerSettings(Source):
    voice: SoundName | None = None
    speaks_s: Spans | None = None
    face: FilePath | None = None
    """A clip of a talking face. Its sound is the voice, unless `voice` is set."""
    mouth_covered: bool = False

    @model_validator(mode="after")
    def _somewhere(self) -> Self:
        if self.azimuth_deg is None and self.position_m is None:
            raise ValueError("a talker needs azimuth_deg or position_m")
        return self


class NoiseSettings(Source):
    """With no place, a noise comes from all round, and its level is that at the head."""

    sound: SoundName = "fan"
    level_db: Level = 45
    plays_s: Spans | None = None
    loudspeaker: bool = False
    """It is the robot's own, so the head reports `self_speaking` while it sounds."""

    @model_validator(mode="after")
    def _walks_from_somewhere(self) -> Self:
        if self.walk and not self.placed:
            raise ValueError("a noise that walks needs azimuth_deg or position_m to start from")
        return self


class MicrophoneSettings(Settings):
    gains_db: tuple[Annotated[float, Field(ge=-120, le=40)], ...] = ()
    delays_s: tuple[Annotated[float, Field(ge=-0.001, le=0.001)], ...] = ()
    inverted: tuple[int, ...] = ()
    noise_db: Level = 25
    block_s: float = Field(0.032, ge=0.002, le=0.1)


class Aim(Settings):
    """A point of a scripted motion."""

    time_s: Time
    pan_deg: Pan = 0
    tilt_deg: Tilt = 0


class HeadSettings(Settings):
    position_m: Point | None = None
    motion: Literal["follow", "still"] | Annotated[tuple[Aim, ...], Field(min_length=1)] = "follow"
    start_pan_deg: Pan = 0.0
    start_tilt_deg: Tilt = 0.0
    pan_limits_deg: tuple[Pan, Pan] = (-180.0, 180.0)
    tilt_limits_deg: tuple[Tilt, Tilt] = (0.0, 0.0)
    speed_deg_s: float = Field(180, ge=1, le=2000)
    acceleration_deg_s2: float = Field(2000, ge=10, le=1e6)
    delay_s: float = Field(0.03, ge=0, le=1)
    backlash_deg: float = Field(0.5, ge=0, le=10)
    noise_db: Level = 40
    """At the microphones, at full speed."""
    encoder: bool = True
    encoder_noise_deg: float = Field(0.1, ge=0, le=10)
    pan_scale: float = Field(1.0, ge=-4, le=4)
    tilt_scale: float = Field(1.0, ge=-4, le=4)
    clock_offset_s: float = Field(0, ge=-1, le=1)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        script = () if isinstance(self.motion, str) else self.motion
        _require_rising("motion", [aim.time_s for aim in script])
        for axis in ("pan", "tilt"):
            low, high = getattr(self, f"{axis}_limits_deg")
            if low > high:
                raise ValueError(f"{axis}_limits_deg must give the lower limit first")
            start = getattr(self, f"start_{axis}_deg")
            for angle in (start, *(getattr(aim, f"{axis}_deg") for aim in script)):
                if not low <= angle <= high:
                    raise ValueError(
                        f"a {axis} of {angle:g} is outside {axis}_limits_deg, [{low:g}, {high:g}]"
                    )
        return self

    def motor(self) -> Motor:
        """What the servo's data sheet would tell the filter."""
        from activeloc.inference.pose import Motor

        return Motor(self.delay_s, self.speed_deg_s, self.backlash_deg)


class Scene(Document):
    seed: int = Field(0, ge=0)
    duration_s: float = Field(10, ge=0.1, le=LONGEST_S)
    sample_rate_hz: int = Field(16_000, ge=8000, le=192_000)
    room: RoomSettings = Field(default_factory=RoomSettings)
    ears: EarsSetting = "sphere:0.0875"
    """What the localizer is told."""
    true_ears: EarsSetting | None = None
    """What the sound is heard through, where that differs."""
    microphone: MicrophoneSettings = Field(default_factory=MicrophoneSettings)
    head: HeadSettings = Field(default_factory=HeadSettings)
    talkers: tuple[TalkerSettings, ...] = Field((), max_length=MOST_SOURCES)
    turn_s: float = Field(3, ge=0.1, le=LONGEST_S)
    pause_s: float = Field(0.5, ge=-10, le=LONGEST_S)
    noises: tuple[NoiseSettings, ...] = Field((), max_length=MOST_SOURCES)
    camera: CameraSettings | None = None
    tuning: Tuning = Field(default_factory=Tuning)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.pause_s < -self.turn_s / 2:
            raise ValueError("pause_s: talkers can overlap by at most half of turn_s")
        if not inside(self.head_m, *self.room.shape()):
            where = self.head_m.round(2).tolist()
            raise ValueError(f"the head is at {where}: put head.position_m inside the room")
        if self.room.measured and (self.true_ears or self.microphone.delays_s):
            raise ValueError("a measured room has its own true_ears and microphone.delays_s")
        if self.room.measured and any(self.head.tilt_limits_deg):
            raise ValueError("the head cannot tilt in a measured room")
        for kind, sources in (("talkers", self.talkers), ("noises", self.noises)):
            for index, source in enumerate(sources):
                if source.placed and (fault := self.misplaced(source.route(self.head_m).offsets_m)):
                    raise ValueError(f"{kind}[{index}] {fault}")
        return self

    @property
    def head_m(self) -> Floats:
        """By default a little off the room's centre, where reflections would coincide."""
        if self.head.position_m:
            return np.array(self.head.position_m)
        corners_m, height_m = self.room.shape()
        floor_m = corners_m.min(axis=0) + np.ptp(corners_m, axis=0) * np.array([0.45, 0.46])
        return np.append(floor_m, min(EAR_HEIGHT_M, 0.6 * height_m))

    def plain(self) -> dict[str, Any]:
        """The settings that give this scene again."""
        return {"version": self.version} | self.model_dump(mode="json", exclude_unset=True)

    def text(self) -> str:
        return to_yaml(self.plain())

    def misplaced(self, offsets_m: Floats) -> str | None:
        """Why a source cannot be at these offsets from the head."""
        if np.linalg.norm(offsets_m, axis=-1).min() < NEAREST_M - 1e-9:
            return f"comes within {NEAREST_M} m of the head"
        if self.room.measured:
            level = np.abs(offsets_m[..., 2]).max() < 1e-6
            return None if level else "must be at the head's height in a measured room"
        if not inside(self.head_m + offsets_m, *self.room.shape()):
            return f"is outside the room (the head is at {self.head_m.round(2).tolist()})"
        return None

    def turns_s(self, talker: int) -> Turns:
        """When a talker speaks. Those with no `speaks_s` take turns, in the order listed."""
        if (given := self.talkers[talker].speaks_s) is not None:
            return given
        taking = [index for index, other in enumerate(self.talkers) if other.speaks_s is None]
        if len(taking) == 1 and self.pause_s <= 0:
            return ((0, 2 * LONGEST_S),)
        period_s = self.turn_s + self.pause_s
        first_s = min(max(self.pause_s, 0), 0.5) + taking.index(talker) * period_s
        starts_s = np.arange(first_s, self.duration_s, len(taking) * period_s)
        return tuple((start_s, start_s + self.turn_s) for start_s in starts_s.tolist())


def load_scene(path: Path | None = None) -> Scene:
    """The scene in a file, or the built-in one."""
    return read_settings(path or BUILT_IN, Scene)
