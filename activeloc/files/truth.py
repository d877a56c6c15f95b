"""Where the talker really was, in a simulated recording."""

import math

from activeloc.files.recording import TRUTH, TRUTH_COLUMNS, Recording
from activeloc.files.table import Table


class Truth:
    """Read in step with the replay."""

    def __init__(self, recording: Recording | None) -> None:
        path = recording and recording.folder / TRUTH
        table = Table(path, TRUTH_COLUMNS[:2], unfinished=True) if path and path.exists() else None
        self._rows = (
            (dict(zip(table.names, row, strict=True)) for row in table) if table else iter(())
        )
        self._now = self._next = next(self._rows, None)

    def at(self, time_s: float) -> dict[str, float | None]:
        """`true_azimuth_deg` (None while nobody speaks), or nothing if the truth is not known."""
        while self._next and self._next["time_s"] <= time_s:
            self._now, self._next = self._next, next(self._rows, None)
        if self._now is None:
            return {}
        azimuth_deg = self._now["true_azimuth_deg"]
        return {"true_azimuth_deg": None if math.isnan(azimuth_deg) else azimuth_deg}
