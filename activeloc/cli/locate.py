"""`activeloc locate`: who spoke when, from where, in a recording."""

import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from activeloc.cli.options import Channels, EarsSpec, Json, ListenFor, View, ViewAt, parse_channels
from activeloc.errors import InputError

if TYPE_CHECKING:
    from activeloc.files.playback import Playback
    from activeloc.files.plot import BeliefPlot
    from activeloc.loop import Tick

VIEWER_WAIT_S = 15


def locate(
    file: Annotated[Path, Argument(help="A sound file, a video, or a recorded folder.")],
    ears: EarsSpec = None,
    channels: Channels = None,
    pose: Annotated[
        Path | None,
        Option(metavar="CSV", help="The head's motion: time_s, pan_deg and perhaps tilt_deg."),
    ] = None,
    pose_start: Annotated[
        float | None, Option(metavar="SECONDS", help="The pose log's time at the first sample.")
    ] = None,
    video: Annotated[
        Path | None, Option(metavar="FILE", help="What the head saw. It may be the same file.")
    ] = None,
    fov_deg: Annotated[
        float | None, Option(metavar="70", help="The video's horizontal field of view.")
    ] = None,
    face_model: Annotated[
        Path | None, Option(metavar="FILE", help="The face detector, if it cannot be downloaded.")
    ] = None,
    listen_for: ListenFor = None,
    json: Json = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the belief over time: PNG, SVG or PDF.")
    ] = None,
    view: View = False,
    view_at: ViewAt = None,
) -> None:
    """Find who spoke when, and from where, in a recording."""
    from activeloc.cli.console import console, starting
    from activeloc.cli.report import JsonLines, Summary
    from activeloc.files.playback import open_playback

    if not video and (face_model or fov_deg is not None):
        raise InputError("--fov-deg and --face-model go with --video, which may be the same file")
    summary, watched = Summary(), view or bool(view_at)
    with ExitStack() as stack:
        picture = stack.enter_context(_plot(plot, file.name)) if plot else None
        opening = open_playback(
            file,
            ears,
            channels=parse_channels(channels),
            listen_for=listen_for,
            pose=pose,
            pose_start_s=pose_start,
            video=video,
            fov_deg=fov_deg,
            face_model=face_model,
            watched=watched,
        )
        with starting():
            playback = stack.enter_context(opening)
        lines = stack.enter_context(JsonLines()) if json else None
        ticks = _watched(playback, view_at, file.name) if watched else playback.ticks
        for tick in stack.enter_context(closing(_with_progress(ticks, playback.duration_s, json))):
            estimate, truth = tick.estimate, playback.truth.at(tick.block.time_s)
            summary.add(estimate)
            if lines:
                lines.write(estimate, **truth)
            if picture:
                picture.add(estimate, **truth)
    summary.show(console, mirrored=playback.localizer.front_back_ambiguous)
    if not summary.heard_s and playback.tuning.listen_for == "speech":
        console.print("For sounds other than speech, add --listen-for any.")


def _plot(path: Path, title: str) -> AbstractContextManager[BeliefPlot]:
    from activeloc.files.plot import open_plot

    return open_plot(path, title)


def _with_progress(ticks: Iterable[Tick], duration_s: float | None, json: bool) -> Generator[Tick]:
    from activeloc.cli.console import progress

    if json and sys.stdout.isatty():  # the lines would run through the bar
        yield from ticks
        return
    with progress() as bar:
        task, shown_s = bar.add_task("Listening", total=duration_s), 0.0
        for tick in ticks:
            if tick.block.time_s > shown_s + 1:
                bar.update(task, completed=(shown_s := tick.block.time_s))
            yield tick


def _watched(playback: Playback, address: str | None, source: str) -> Iterator[Tick]:
    from activeloc.cli.console import console
    from activeloc.loop import paced
    from activeloc.view import View

    with View(address, source) as page:
        console.print(f"Watch at {page.url}", soft_wrap=True)
        console.print(f"The replay starts when the page opens, or in {VIEWER_WAIT_S} s.")
        page.visited.wait(VIEWER_WAIT_S)
        for tick in paced(playback.ticks):
            page.show(tick, **playback.truth.at(tick.block.time_s))
            yield tick
