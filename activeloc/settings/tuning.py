"""The localizer's and the gaze's settings, as rigs, scenes, suites and recordings write them."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from activeloc.ears import Ears
from activeloc.settings.models import Settings, resolve

if TYPE_CHECKING:
    from activeloc.gaze import Gaze
    from activeloc.inference.pose import Motor
    from activeloc.localizer import Localizer
    from activeloc.vision import Vision

Limits = tuple[float, float]
Weight = Annotated[float, Field(ge=0)]
Azimuth = Annotated[float, Field(ge=-360, le=360)]


def _tidy_ears(given: Any, info: ValidationInfo) -> Any:
    """`{pair: 0.15}` is a spec too, and a file's path is taken from the settings file's folder."""
    if isinstance(given, dict) and len(given) == 1:
        given = "{}:{}".format(*next(iter(given.items())))
    if isinstance(given, str) and not re.match(r"\s*(pair|sphere)\s*:", given, re.IGNORECASE):
        return str(resolve(given, info))
    return given


EarsSetting = Annotated[str | tuple[tuple[float, ...], ...], BeforeValidator(_tidy_ears)]
"""A spec as `--ears` takes it, or the microphones' positions in metres."""


def load_ears(setting: EarsSetting) -> Ears:
    return Ears.from_spec(setting) if isinstance(setting, str) else Ears.array(setting)


class Tuning(Settings):
    listen_for: Literal["speech", "any"] = "speech"
    cues: tuple[Literal["itd", "ild"], ...] = Field(("itd", "ild"), max_length=2)
    prior: Literal["uniform", "frontal", "learned"] | tuple[Weight, ...] = "uniform"
    confidence: float = Field(0.6, ge=0, le=0.99)
    importance: dict[Azimuth, Annotated[Weight, Field(le=100)]] = Field(default_factory=dict)
    adapt: bool = False
    pair_voices: bool = False

    @field_validator("prior")
    @classmethod
    def _somewhere(cls, prior: str | tuple[float, ...]) -> str | tuple[float, ...]:
        if not any(prior):
            raise ValueError("needs a weight above 0")
        return prior

    def localizer(
        self,
        ears: Ears,
        sample_rate: int,
        *,
        vision: Vision | None = None,
        motor: Motor | None = None,
    ) -> Localizer:
        from activeloc.calibration.adaptation import Adaptation
        from activeloc.inference.pairing import VoiceFacePairs
        from activeloc.localizer import Localizer

        return Localizer(
            ears,
            sample_rate,
            vision=vision,
            motor=motor,
            listen_for=self.listen_for,
            cues=self.cues,
            prior=self.prior,
            learner=Adaptation() if self.adapt else None,
            pairs=VoiceFacePairs() if self.pair_voices else None,
        )

    def gaze(self, pan_limits_deg: Limits, tilt_limits_deg: Limits = (0, 0)) -> Gaze:
        from activeloc.gaze import Gaze

        return Gaze(
            pan_limits_deg, tilt_limits_deg, confidence=self.confidence, importance=self.importance
        )
