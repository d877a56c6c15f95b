"""Estimates for programs (JSON lines) and for people (who spoke when, from where)."""

import math
import os
import sys
from collections import Counter, deque
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter
from rich import box
from rich.console import Console
from rich.table import Table

from activeloc.estimate import Estimate
from activeloc.geometry import wrap

LINE_INTERVAL_S = 0.03
BACKLOG_LINES = 1000
PAUSE_S = 1.5
"""A talker's turn ends at a silence this long."""
MAX_TURNS = 40
CLUSTER_DEG = 10
STILL_DEG = 5

_LEFT_OUT = "grid_deg", "posterior", "empty_view"
_FIELDS = [name for name in Estimate.__dataclass_fields__ if name not in _LEFT_OUT]
_FLOATS = float, np.floating
_JSON = TypeAdapter(dict[str, Any])  # several times as quick as `json.dumps`


def json_line(estimate: Estimate, **extra: Any) -> str:
    fields = {name: getattr(estimate, name) for name in _FIELDS}
    fields["talkers"] = [_rounded(talker._asdict()) for talker in estimate.talkers]
    return _JSON.dump_json(_rounded(fields | extra)).decode()


def _rounded(fields: dict[str, Any]) -> dict[str, Any]:
    for name, value in fields.items():
        if isinstance(value, _FLOATS):
            number = round(float(value) * 1e4) / 1e4 if math.isfinite(value) else None
            fields[name] = -180.0 if number == 180 and "azimuth" in name else number
    return fields


class JsonLines:
    """Estimates on standard output, about 30 a second.

    When `live`, a thread does the writing, and a consumer that stalls loses the oldest lines
    where it would otherwise stop the head.
    """

    def __init__(self, live: bool = False) -> None:
        self._last_s = -math.inf
        self._backlog: deque[str] = deque(maxlen=BACKLOG_LINES)
        self._ready = Event()
        self._open = True
        self._error: OSError | None = None
        self._thread = Thread(target=self._drain, daemon=True) if live else None
        if self._thread:
            self._thread.start()

    def write(self, estimate: Estimate, **extra: Any) -> None:
        if self._error:
            raise self._error
        if 0 <= estimate.time_s - self._last_s < LINE_INTERVAL_S - 1e-6:
            return
        self._last_s = estimate.time_s
        line = json_line(estimate, **extra) + "\n"
        if self._thread:
            self._backlog.append(line)
            self._ready.set()
        else:
            sys.stdout.write(line)

    def _drain(self) -> None:
        try:
            while self._open or self._backlog:
                self._ready.wait()
                if self._open:
                    self._ready.clear()
                while self._backlog:
                    # A thread stuck inside sys.stdout would hold its lock when Python exits.
                    os.write(sys.stdout.fileno(), self._backlog.popleft().encode())
        except OSError as error:
            self._error = error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open = False
        self._ready.set()
        if self._thread:
            self._thread.join(timeout=2)
        sys.stdout.flush()


@dataclass
class Turn:
    """A stretch of one talker's speech."""

    talker: int
    start_s: float
    end_s: float = -math.inf
    heard_at_deg: Counter[int] = field(default_factory=Counter)

    @property
    def azimuth_deg(self) -> float:
        """The middle of the commonest directions. A plain mean would fall between mirror images."""
        degrees, counts = np.array(list(self.heard_at_deg.items()), float).T
        offsets_deg = wrap(degrees - degrees[:, None])
        near = counts * (np.abs(offsets_deg) <= CLUSTER_DEG)
        best = near.sum(axis=1).argmax()
        return wrap(float(degrees[best] + np.average(offsets_deg[best], weights=near[best])))


class Summary:
    """Who spoke when, from where. Of a long session it keeps the longest turns."""

    def __init__(self) -> None:
        self._turns: list[Turn] = []
        self._current: dict[int, Turn] = {}
        self._left_out = 0
        self._time_s = self.heard_s = self._turned_deg = 0.0
        self._first_pan_deg: float | None = None

    def add(self, estimate: Estimate) -> None:
        self.heard_s += (estimate.time_s - self._time_s) * estimate.active
        self._time_s = estimate.time_s
        if self._first_pan_deg is None:
            self._first_pan_deg = estimate.pan_deg
        self._turned_deg = max(self._turned_deg, abs(wrap(estimate.pan_deg - self._first_pan_deg)))
        for talker in estimate.talkers:
            if talker.id not in self._current:
                self._current[talker.id] = Turn(talker.id, talker.began_s)
            turn = self._current[talker.id]
            if talker.heard_s > turn.end_s:
                turn.heard_at_deg[round(talker.azimuth_deg)] += 1
                turn.end_s = talker.heard_s
        for turn in [t for t in self._current.values() if estimate.time_s > t.end_s + PAUSE_S]:
            self._close(turn)

    def _close(self, turn: Turn) -> None:
        self._turns.append(self._current.pop(turn.talker))
        if len(self._turns) > MAX_TURNS:
            self._turns.remove(min(self._turns, key=lambda t: t.end_s - t.start_s))
            self._left_out += 1

    def show(self, console: Console, mirrored: bool = False) -> None:
        """`mirrored` says that these ears, held still, hear front and back alike."""
        for turn in list(self._current.values()):
            self._close(turn)
        mirrored = mirrored and self._turned_deg < STILL_DEG
        if self._turns:
            console.print(self._table())
        if self._left_out:
            console.print(f"{self._left_out} shorter turns are not shown; --json has them all.")
        if self._turns or self.heard_s:
            console.print(f"Someone was heard for {clock(self.heard_s)} of {clock(self._time_s)}.")
        else:
            console.print(f"Nobody was heard in {clock(self._time_s)}.")
        if mirrored:
            console.print(
                "The head did not turn, so with these ears front and back cannot be told apart.",
                soft_wrap=True,
            )

    def _table(self) -> Table:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for heading in ("Talker", "From", "To", "Azimuth"):
            table.add_column(heading, justify="right")
        table.add_column("Where")
        for turn in sorted(self._turns, key=lambda t: t.start_s):
            times, azimuth_deg = (clock(turn.start_s), clock(turn.end_s)), turn.azimuth_deg
            table.add_row(str(turn.talker), *times, f"{round(azimuth_deg)} deg", side(azimuth_deg))
        return table


def clock(time_s: float) -> str:
    minutes, seconds = divmod(round(max(time_s, 0), 1), 60)
    return f"{minutes:.0f}:{seconds:04.1f}"


def side(azimuth_deg: float) -> str:
    """A direction in words."""
    words = ("ahead", "ahead left", "left", "behind left", "behind")
    word = words[round(abs(azimuth_deg) / 45)]
    return word if azimuth_deg > 0 else word.replace("left", "right")
