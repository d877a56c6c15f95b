"""A suite's recordings, and the truth about them."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from activeloc.errors import InputError
from activeloc.files.recording import TRUTH, TRUTH_COLUMNS
from activeloc.files.table import Table
from activeloc.geometry import wrap
from activeloc.settings.models import FilePath, Settings
from activeloc.settings.tuning import Azimuth, EarsSetting
from activeloc.sim.evaluation.scoring import Voice

NEW_TURN_DEG = 15.0
"""A jump this large between two rows of the truth is another talker."""


class RecordingSettings(Settings):
    file: FilePath
    """A recorded folder, or a sound file."""
    ears: EarsSetting | None = None
    channels: tuple[int, ...] | None = None
    pose: FilePath | None = None
    truth: FilePath | None = None
    azimuth_deg: Azimuth | Annotated[tuple[Azimuth, ...], Field(min_length=1)] | None = None
    """Of sources that stand still and sound throughout."""

    @model_validator(mode="before")
    @classmethod
    def _folder_alone(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.truth and self.azimuth_deg is not None:
            raise ValueError("give truth or azimuth_deg, not both")
        if not (self.truth or self.azimuth_deg is not None or (self.file / TRUTH).is_file()):
            raise ValueError(f"{self.file.name} needs its truth: azimuth_deg, or a truth file")
        if not (self.ears or self.file.is_dir()):
            raise ValueError(f"{self.file.name} needs its ears, as in `ears: pair:0.15`")
        return self

    def voices(self, duration_s: float) -> Callable[[float], Sequence[Voice]]:
        """Who speaks at each time. A row of the truth holds until the next."""
        if self.azimuth_deg is not None:
            standing = [Voice(0, float(azimuth)) for azimuth in np.atleast_1d(self.azimuth_deg)]
            return lambda _: standing
        path = self.truth or self.file / TRUTH
        columns = Table(path, TRUTH_COLUMNS).columns()
        if "true_azimuth_deg" not in columns:
            raise InputError(f"{path} needs the column true_azimuth_deg")
        times_s, azimuths_deg = columns["time_s"], columns["true_azimuth_deg"]
        if times_s[0] >= duration_s or times_s[-1] > 10 * duration_s + 60:
            raise InputError(
                f"{path} runs from {times_s[0]:g} to {times_s[-1]:g} s, and the sound lasts "
                f"{duration_s:.1f} s: count its times in seconds, from the start of the sound"
            )
        elevations_deg = columns.get("true_elevation_deg", np.full(len(times_s), np.nan))
        turns = np.cumsum(~(np.abs(wrap(np.diff(azimuths_deg, prepend=np.nan))) < NEW_TURN_DEG))

        def at(time_s: float) -> Sequence[Voice]:
            row = bisect_right(times_s, time_s + 1e-9) - 1
            if row < 0 or math.isnan(azimuths_deg[row]):
                return []
            return [Voice(turns[row], azimuths_deg[row], elevations_deg[row])]

        return at
