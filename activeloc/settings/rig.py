"""A rig file: the microphones, camera and head of one real robot."""

import logging
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.settings.classes import ClassName
from activeloc.settings.lens import LensSettings
from activeloc.settings.models import (
    AnyPath,
    Document,
    FilePath,
    Settings,
    overlaid,
    read_settings,
    setting_name,
    validate,
)
from activeloc.settings.text import is_yaml, to_yaml
from activeloc.settings.tuning import EarsSetting, Tuning, load_ears

if TYPE_CHECKING:
    from activeloc.gaze import Gaze
    from activeloc.inference.pose import Motor
    from activeloc.localizer import Localizer
    from activeloc.vision import Vision

Kind = Literal["dynamixel", "feetech", "maestro", "pca9685", "python"]
LAST_ID = {"dynamixel": 252, "feetech": 253, "maestro": 23, "pca9685": 15}
MEASURED = {
    *("latency_s", "delay_s", "speed_deg_s", "backlash_deg", "scale", "reversed"),
    *LensSettings.model_fields,
}

log = logging.getLogger(__name__)


class MicrophoneSettings(Settings):
    name: str = Field(min_length=1, coerce_numbers_to_str=True)
    channels: tuple[Annotated[int, Field(ge=0)], ...] | None = None
    sample_rate_hz: int | None = Field(None, ge=8_000, le=192_000)
    latency_s: float = Field(0.0, ge=-0.5, le=0.5)

    def channels_in(self, available: int) -> tuple[int, ...] | None:
        """The map, for a sound file with so many channels. One with too few was mapped already."""
        return self.channels if max(self.channels or [0]) < available else None


class CameraSettings(LensSettings):
    source: Annotated[int, Field(ge=0)] | str = 0
    width: int = Field(640, ge=32, le=4096)
    height: int = Field(480, ge=32, le=4096)
    latency_s: float = Field(0.05, ge=-0.5, le=1)
    face_model: FilePath | None = None

    def vision(self, face_model: Path | None = None) -> Vision:
        from activeloc.vision import Vision

        return Vision(face_model=face_model or self.face_model, **asdict(self.lens()))


class Axis(Settings):
    """One servo. Its own angle is 0 in the middle of its travel."""

    id: int | None = Field(None, ge=0)
    limits_deg: tuple[float, float] = (-45.0, 45.0)
    zero_deg: float = Field(0.0, ge=-180, le=180)
    reversed: bool = False
    scale: float = Field(1.0, ge=0.05, le=20)

    @field_validator("limits_deg")
    @classmethod
    def _in_order(cls, limits_deg: tuple[float, float]) -> tuple[float, float]:
        if not -180 <= limits_deg[0] < limits_deg[1] <= 180:
            raise ValueError("should be [lowest, highest], between -180 and 180")
        return limits_deg

    @property
    def gain(self) -> float:
        """Degrees of the head for each of the servo."""
        return -self.scale if self.reversed else self.scale

    def head_deg(self, servo_deg: float) -> float:
        return (servo_deg - self.zero_deg) * self.gain

    def servo_deg(self, head_deg: float) -> float:
        return head_deg / self.gain + self.zero_deg


class TiltAxis(Axis):
    limits_deg: tuple[float, float] = (-20.0, 20.0)

    @field_validator("limits_deg")
    @classmethod
    def _upright(cls, limits_deg: tuple[float, float]) -> tuple[float, float]:
        if max(map(abs, limits_deg)) > 90:
            raise ValueError("should be between -90 and 90")
        return limits_deg


class HeadSettings(Settings):
    kind: Kind
    port: str | None = None
    baud_rate: int | None = Field(None, ge=300, le=12_000_000)
    i2c_address: int = Field(0x40, ge=0x40, le=0x7F)
    python_class: ClassName | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    pan: Axis = Field(default_factory=Axis)
    tilt: TiltAxis | None = None
    speed_deg_s: float = Field(150.0, ge=1, le=720)
    acceleration_deg_s2: float = Field(600.0, ge=10, le=10_000)
    delay_s: float = Field(0.05, ge=0, le=1)
    backlash_deg: float = Field(1.0, ge=0, le=10)
    on_exit: Literal["hold", "release"] = "hold"
    pose_file: AnyPath | None = None

    @property
    def axes(self) -> dict[str, Axis]:
        return {"pan": self.pan, "tilt": self.tilt} if self.tilt else {"pan": self.pan}

    @field_validator("pose_file")
    @classmethod
    def _safe_to_overwrite(cls, path: Path | None) -> Path | None:
        if path and path.suffix != ".pose":
            raise ValueError("should end in .pose")
        return path

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind == "python":
            if not self.python_class:
                raise ValueError("python_class is missing, as in my_head.py:MyHead")
            return self
        if self.kind != "pca9685" and not self.port:
            raise ValueError("port is missing: `activeloc devices` lists the serial ports")
        for name, axis in self.axes.items():
            if axis.id is None or axis.id > LAST_ID[self.kind]:
                raise ValueError(f"{name}.id should be from 0 to {LAST_ID[self.kind]}")
        if self.tilt and self.tilt.id == self.pan.id:
            raise ValueError("pan and tilt have the same id")
        return self


class Rig(Document):
    name: str = Field("", coerce_numbers_to_str=True)
    ears: EarsSetting
    microphone: MicrophoneSettings
    camera: CameraSettings | None = None
    head: HeadSettings | None = None
    tuning: Tuning = Field(default_factory=Tuning)
    calibrations: tuple[FilePath, ...] = ()

    @field_validator("microphone", mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str | int) else given

    @field_validator("ears")
    @classmethod
    def _not_a_rig(cls, ears: EarsSetting) -> EarsSetting:
        if is_yaml(ears):
            raise ValueError("a rig cannot take its ears from another rig")
        return ears

    def load_ears(self) -> Ears:
        ears = load_ears(self.ears)
        self.warn_if_foreign(ears.rig, self.ears)
        return ears

    def channels(self, ears: Ears) -> list[int]:
        """Those of the device that are the ears: by default, the first."""
        channels = list(self.microphone.channels or range(ears.channels))
        if not len(channels) == len(set(channels)) == ears.channels:
            raise InputError(f"the ears need {ears.channels} different channels, not {channels}")
        return channels

    def warn_if_foreign(self, calibrated_rig: str, file: object) -> None:
        if calibrated_rig and self.name and calibrated_rig != self.name:
            log.warning(f"{file} was measured on the rig {calibrated_rig}, not on {self.name}")

    def text(self) -> str:
        """As a recording keeps it: calibrated, and with no password."""
        data = self.model_dump(mode="json", exclude={"calibrations": True, "head": {"options"}})
        if self.camera and isinstance(self.camera.source, str):
            data["camera"]["source"] = without_secrets(self.camera.source)
        return to_yaml(data)

    def motor(self) -> Motor | None:
        from activeloc.inference.pose import Motor

        head = self.head
        return Motor(head.delay_s, head.speed_deg_s, head.backlash_deg) if head else None

    def localizer(self, ears: Ears, sample_rate: int) -> Localizer:
        return self.tuning.localizer(ears, sample_rate, motor=self.motor())

    def gaze(self) -> Gaze | None:
        if not (head := self.head):
            return None
        return self.tuning.gaze(head.pan.limits_deg, head.tilt.limits_deg if head.tilt else (0, 0))


class Calibration(Document):
    """What `activeloc calibrate head` or `camera` measured, in a rig's own keys."""

    rig: str = Field("", coerce_numbers_to_str=True)
    error_deg: float | None = None
    microphone: dict[str, Any] | None = None
    camera: dict[str, Any] | None = None
    head: dict[str, Any] | None = None

    @field_validator("microphone", "camera", "head")
    @classmethod
    def _only_measurements(cls, part: dict[str, Any] | None) -> dict[str, Any] | None:
        """So that a calibration cannot widen a limit, choose a device or name code to run."""
        for name, value in (part or {}).items():
            if name in ("pan", "tilt") and isinstance(value, dict):
                cls._only_measurements(value)
            elif name not in MEASURED:
                raise ValueError(f"{name} is not measured, so only the rig can set it")
        return part

    def for_parts_of(self, rig: Rig) -> dict[str, Any]:
        """A camera or an axis that the rig lacks is not brought back by its calibration."""
        parts = {name for name in ("microphone", "camera", "head") if getattr(rig, name)}
        no_tilt = {"head": {"tilt"}} if rig.head and not rig.head.tilt else None
        return self.model_dump(include=parts, exclude=no_tilt, exclude_none=True)


def is_rig(data: dict[str, Any]) -> bool:
    """Whether a file's settings are a rig's, even a faulty one's, and not a scene's."""
    parts = {setting_name(key): part for key, part in data.items()}
    if parts.keys() & {"room", "talkers", "noises"}:
        return False
    groups = [part for name, part in parts.items() if isinstance(part, dict) and name != "camera"]
    keys = {setting_name(key) for group in groups for key in group}
    is_named = isinstance(parts.get("microphone"), str | int)
    return is_named or bool(keys & {"name", "channels", "kind"})


def load_rig(path: Path) -> Rig:
    """The rig in a file, with its calibrations laid over it. They never raise its speed."""
    rig = read_settings(path, Rig)
    rig = rig.model_copy(update={"name": rig.name or path.stem})
    if rig.head and not rig.head.pose_file:
        head = rig.head.model_copy(update={"pose_file": path.absolute().with_suffix(".pose")})
        rig = rig.model_copy(update={"head": head})
    for file in rig.calibrations:
        calibration = read_settings(file, Calibration)
        rig.warn_if_foreign(calibration.rig, file)
        calibrated = validate(Rig, overlaid(rig.model_dump(), calibration.for_parts_of(rig)), file)
        if rig.head and calibrated.head and calibrated.head.speed_deg_s > rig.head.speed_deg_s:
            limited = calibrated.head.model_copy(update={"speed_deg_s": rig.head.speed_deg_s})
            calibrated = calibrated.model_copy(update={"head": limited})
        rig = calibrated
    return rig


def without_secrets(url: str) -> str:
    """Of a URL, only the scheme is shown or stored: cameras take passwords in every other part."""
    return re.sub("://.*", "://...", url, flags=re.DOTALL)
