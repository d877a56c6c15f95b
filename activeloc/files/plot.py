"""Figures, and the one of the belief over time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from activeloc.arrays import Floats
from activeloc.errors import InputError
from activeloc.estimate import Estimate
from activeloc.files.output import new_file
from activeloc.geometry import wrap

COLUMNS = 1024
BELIEF_COLOUR = "#d95f02"
SIGNATURE = "drawn by activeloc"
_AUTHOR_KEYS = {
    ".png": "Software",
    ".svg": "Creator",
    ".pdf": "Creator",
    ".jpg": None,
    ".jpeg": None,
}


@contextmanager
def new_figure(path: Path, size_inches: tuple[float, float]) -> Iterator[Figure]:
    """Saved when the block ends. It may replace an earlier figure, but no other file."""
    if path.suffix.lower() not in _AUTHOR_KEYS:
        raise InputError(f"cannot draw {path}: its name must end in .png, .svg, .pdf or .jpg")
    ours = path.is_file() and path.stat().st_size < 1e7 and SIGNATURE.encode() in path.read_bytes()
    with new_file(path, replace=ours) as temporary:
        figure = Figure(size_inches, dpi=120, layout="constrained")
        yield figure
        key = _AUTHOR_KEYS[path.suffix.lower()]
        figure.savefig(temporary, metadata={key: SIGNATURE} if key else None)


@contextmanager
def open_plot(path: Path, title: str) -> Iterator[BeliefPlot]:
    with new_figure(path, (10, 4)) as figure:
        yield (plot := BeliefPlot())
        plot.draw(figure.subplots(), title)


class BeliefPlot:
    """Keeps a fixed number of columns, which widen as the recording goes on."""

    def __init__(self) -> None:
        self._column_s = self._end_s = 0.0
        self._grid_deg: Floats = np.empty(0)
        self._belief: Floats = np.empty((COLUMNS, 0))
        self._angles_deg = np.full((COLUMNS, 2), np.nan)

    def add(self, estimate: Estimate, true_azimuth_deg: float | None = None) -> None:
        if not self._column_s:
            self._column_s, self._grid_deg = 0.1, estimate.grid_deg
            self._belief = np.zeros((COLUMNS, len(self._grid_deg)))
        self._end_s = estimate.time_s
        while (column := int(max(estimate.time_s, 0) / self._column_s)) >= COLUMNS:
            self._widen()
        if estimate.active:
            self._belief[column] += estimate.posterior
        truth_deg = np.nan if true_azimuth_deg is None else true_azimuth_deg
        self._angles_deg[column] = wrap(estimate.pan_deg), truth_deg

    def _widen(self) -> None:
        half = COLUMNS // 2
        self._belief[:half] = self._belief[::2] + self._belief[1::2]
        self._angles_deg[:half] = self._angles_deg[::2]
        self._belief[half:], self._angles_deg[half:] = 0, np.nan
        self._column_s *= 2

    def draw(self, axes: Axes, title: str) -> None:
        count = int(self._end_s / self._column_s) + 1
        belief, order = self._belief[:count], wrap(self._grid_deg).argsort()
        shape = np.sqrt(belief / (belief.max(axis=1, keepdims=True) + 1e-30))
        bottom_deg = float(wrap(self._grid_deg).min()) - 180 / len(order)
        extent = 0, count * self._column_s, bottom_deg, bottom_deg + 360
        axes.imshow(
            shape.T[order].astype(np.float32),
            cmap=LinearSegmentedColormap.from_list("belief", ["white", BELIEF_COLOUR]),
            norm=Normalize(0, 1),
            extent=extent,
            origin="lower",
            aspect="auto",
            interpolation="none",
            interpolation_stage="data",  # which takes less memory
        )
        axes.fill([], [], color=BELIEF_COLOUR, label="belief, while someone speaks")

        times_s = (np.arange(count) + 0.5) * self._column_s
        lines = ("head", "#1f6fb5", "-", 180), ("truth", "black", ":", 20)
        for (label, colour, style, jump_deg), angles in zip(lines, self._angles_deg.T, strict=True):
            if np.nan_to_num(angles).any():
                jumps = np.abs(np.diff(angles[:count], prepend=angles[0])) > jump_deg
                broken = np.where(jumps, np.nan, angles[:count])
                axes.plot(times_s, broken, style, color=colour, linewidth=1.2, label=label)
        axes.set(xlabel="Time (s)", ylabel="Azimuth (deg)", xlim=(0, self._end_s), ylim=(-180, 180))
        names = ["behind 180", "right -90", "ahead 0", "left 90", "behind 180"]
        axes.set_yticks(range(-180, 181, 90), names)
        axes.grid(alpha=0.25)
        axes.set_title(title, loc="left", parse_math=False)
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderpad=0)
