"""The report's small plots, each an SVG picture in a data URL."""

import base64
import io
import re
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Concatenate

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from activeloc.arrays import Floats
from activeloc.sim.evaluation.measures import LEVELS, MEASURES
from activeloc.sim.evaluation.results import Interval

COLOURS = (
    "#d9730d", "#2b6cb0", "#2f9e6e", "#9354c9", "#d6456b", "#17a2b8",
    "#8a6d3b", "#5c6b7a", "#a3a800", "#e377c2", "#1b3a6b", "#7a1f1f",
)  # fmt: skip
MARKERS = "osD^vP"
INK, QUIET, LINE = "#1c2330", "#667085", "#e4e7ec"
MOST_TICKS = 7
NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "activeloc",
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": "#c3c9d4",
    "axes.labelcolor": QUIET,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": LINE,
    "xtick.color": QUIET,
    "ytick.color": QUIET,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "lines.markersize": 4.5,
}


def _picture[**Given](draw: Callable[Concatenate[Axes, Given], None]) -> Callable[Given, str]:
    def picture(*given: Given.args, **named: Given.kwargs) -> str:
        file = io.StringIO()
        with mpl.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text
            figure = Figure((3.6, 2.35))
            draw(figure.add_axes((0.14, 0.19, 0.8, 0.77)), *given, **named)
            figure.savefig(file, format="svg", transparent=True, metadata=NO_METADATA)
        svg = re.sub(r"font-family: [^;\"]+", "font-family: system-ui, sans-serif", file.getvalue())
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"

    return picture


def _series(axes: Axes, places: ArrayLike, intervals: Any, method: int, joined: bool) -> None:
    mean, low, high = np.transpose(intervals)
    axes.vlines(places, low, high, COLOURS[method], lw=3, alpha=0.28, clip_on=False)
    marker = MARKERS[method % len(MARKERS)]
    axes.plot(places, mean, marker=marker, color=COLOURS[method], lw=1.6 * joined, clip_on=False)


def _scale(axes: Axes, unit: str) -> None:
    if unit == "%":
        axes.set_ylim(0, 1)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    else:
        axes.set_ylim(bottom=0)
        axes.locator_params("y", nbins=5)
        axes.yaxis.set_major_formatter(f"{{x:g}}{unit if unit == '°' else f' {unit}'}")


@_picture
def by_setting(
    axes: Axes, measure: str, labels: list[str], intervals: Sequence[Sequence[Interval]]
) -> None:
    """`intervals` holds, for each method, one for each label."""
    axes.tick_params(labelsize=11)  # these are shown four abreast
    places, count = np.arange(len(labels)), len(intervals)
    ordered = all(re.search(r"\d", label) for label in labels)
    for method, own in enumerate(intervals):
        dodge = (method - (count - 1) / 2) * min(0.07 if ordered else 0.14, 0.7 / count)
        _series(axes, places + dodge, own, method, ordered)
    every = 1 + (len(labels) - 1) // MOST_TICKS
    width = 36 // len(labels[::every])
    shown = [label.replace(":", ": ") if len(label) > width else label for label in labels[::every]]
    wrapped = [textwrap.fill(label, width, max_lines=2, placeholder="…") for label in shown]
    axes.set_xticks(places[::every], wrapped)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.set_position((0.17, 0.19, 0.82, 0.77))
    _scale(axes, MEASURES[measure].unit)


@_picture
def spread_of_errors(axes: Axes, errors_deg: Floats) -> None:
    """Of (trials, methods): the share of trials with at most each error."""
    limits_deg = np.geomspace(0.1, 180, 300)
    for errors, colour in zip(errors_deg.T, COLOURS, strict=False):
        if len(known := np.sort(errors[np.isfinite(errors)])):
            shares = np.searchsorted(known, limits_deg, "right") / len(known)
            axes.plot(limits_deg, shares, color=colour, lw=1.6, clip_on=False)
    axes.set(xscale="log", xlim=(0.1, 180), xlabel="Mean error of a trial")
    axes.set_xticks(ticks := [0.1, 0.3, 1, 3, 10, 30, 100], [f"{tick}°" for tick in ticks])
    axes.minorticks_off()
    _scale(axes, "%")


@_picture
def calibration(axes: Axes, intervals: Sequence[Sequence[Interval]]) -> None:
    axes.plot([0, 1], [0, 1], color=QUIET, lw=1, ls=(0, (3, 3)))
    axes.text(0.98, 0.04, "too sure", color=QUIET, ha="right")
    axes.text(0.02, 0.9, "too cautious", color=QUIET)
    for method, own in enumerate(intervals):
        _series(axes, LEVELS, own, method, True)
    axes.set(xlim=(0, 1), xlabel="Belief that a region holds")
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    _scale(axes, "%")


@_picture
def trace(axes: Axes, rows: list[list[float | None]], method: int) -> None:
    times_s, true_deg, said_deg, pan_deg = np.array(rows, float)
    for angles_deg, colour, width in ((true_deg, "#cdd3dd", 7), (pan_deg, INK, 1.1)):
        jumps = np.abs(np.diff(angles_deg, prepend=np.nan)) > (15 if width > 2 else 180)
        axes.plot(
            times_s, np.where(jumps, np.nan, angles_deg), color=colour, lw=width, clip_on=False
        )
    axes.plot(times_s, said_deg, ".", color=COLOURS[method], ms=4, clip_on=False)
    axes.set(xlim=(0, times_s[-1]), ylim=(-180, 180), yticks=range(-180, 181, 90))
    axes.xaxis.set_major_formatter("{x:g} s")
    axes.yaxis.set_major_formatter("{x:g}°")
    axes.locator_params("x", nbins=6)
