"""A camera's model as a rig or scene file gives it."""

from typing import Self

from pydantic import model_validator

from activeloc.settings.models import Settings
from activeloc.sighting import CameraModel


class LensSettings(Settings):
    fov_deg: float = CameraModel.fov_deg
    pan_deg: float = 0.0
    tilt_deg: float = 0.0
    roll_deg: float = 0.0
    position_m: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def lens(self) -> CameraModel:
        return CameraModel(**{name: getattr(self, name) for name in LensSettings.model_fields})

    @model_validator(mode="after")
    def _possible(self) -> Self:
        self.lens()
        return self
