"""The faces in view, held in the world's frame, and the directions that have been looked in."""

import math
from dataclasses import dataclass, field

import numpy as np

from activeloc.arrays import Floats
from activeloc.geometry import Pose, angles_deg, wrap
from activeloc.inference.grid import AZIMUTHS_DEG, CELLS, DIRECTIONS, ELEVATIONS_DEG, ROWS
from activeloc.inference.lips import Mouth
from activeloc.sighting import MOST_FACES, Face, Sighting

PLAIN_SPREAD_DEG = 1.0
"""Of a plain face's direction. Most of it is the error of the head's pose, which lasts."""
LEAST_CLARITY = 1e-3
TIMING_S = 0.03
"""The error of a picture's time, which a turning head makes into an error of direction."""
WANDER_DEG2_S = 50.0
"""The growth in variance of where a face is."""
GATE = 4.0
"""Standard deviations within which a face is the one that was there before."""
FORGET_S = 1.5

FOUND = 0.6
"""The chance that a talker in view shows a face: people turn away, and loudspeakers have none."""
LOOK_S, UNLOOK_S = 0.3, 3.0
"""How long a look takes to count, and how long it counts for afterwards."""
GOOD_LOOK = 0.7
USUAL_DISTANCE_M = 2.0
OCCUPIED_DEG = 12.0
"""So near a face, the view is not empty: that may be the talker, with lips that cannot be read."""
OCCUPIED_S = 20.0
"""For about this long the person may still be there, just out of view."""


@dataclass(eq=False)
class Person:
    face: Face
    azimuth_deg: float
    elevation_deg: float
    variance: float
    seen_s: float
    presence: float = 0.25
    """The probability that this is a face, and is still there."""
    mouth: Mouth = field(default_factory=Mouth)

    def variance_at(self, time_s: float) -> float:
        return self.variance + WANDER_DEG2_S * max(0, time_s - self.seen_s)

    def misfit(self, other: Person) -> float:
        """The distance from a later sight, in standard deviations."""
        across_deg = wrap(other.azimuth_deg - self.azimuth_deg)
        away_deg = math.hypot(across_deg, other.elevation_deg - self.elevation_deg)
        return away_deg / math.sqrt(self.variance_at(other.seen_s) + other.variance)

    def follow(self, other: Person) -> None:
        """One step of a Kalman filter."""
        expected = self.variance_at(other.seen_s)
        gain = expected / (expected + other.variance)
        self.azimuth_deg += gain * wrap(other.azimuth_deg - self.azimuth_deg)
        self.azimuth_deg = wrap(self.azimuth_deg)
        self.elevation_deg += gain * (other.elevation_deg - self.elevation_deg)
        self.variance, self.seen_s = gain * other.variance, other.seen_s
        before, now = self.face.appearance, other.face.appearance
        if self.face.track == other.face.track:  # one picture's colours jitter with its landmarks
            now = tuple(0.8 * old + 0.2 * new for old, new in zip(before, now, strict=False)) or now
        self.face = other.face._replace(appearance=now)
        self.presence += (1 - self.presence) / 2


class Faces:
    def __init__(self) -> None:
        self._people: list[Person] = []
        self._looked: Floats = np.zeros((ROWS, CELLS))
        self._occupied: Floats = np.zeros(CELLS)
        self._seen_s, self._pose = -math.inf, Pose()

    def people(self, time_s: float) -> list[Person]:
        return [person for person in self._people if abs(time_s - person.seen_s) < FORGET_S]

    def missed(self, time_s: float) -> Floats:
        """For each direction, the chance that a talker there would not have been seen."""
        return 1 - FOUND * self._freshness(time_s) * (1 - self._occupied) * self._looked

    def is_empty(self, pose: Pose, time_s: float) -> bool:
        """Whether the camera has had a good look where the head points, and found no face."""
        azimuths_deg = [person.azimuth_deg for person in self.people(time_s)]
        if any(abs(wrap(azimuth - pose.pan_deg)) < OCCUPIED_DEG for azimuth in azimuths_deg):
            return False
        row = np.abs(ELEVATIONS_DEG - pose.tilt_deg).argmin()
        cell = np.abs(AZIMUTHS_DEG - wrap(pose.pan_deg)).argmin()
        return bool(self._freshness(time_s) * self._looked[row, cell] > GOOD_LOOK)

    def _freshness(self, time_s: float) -> float:
        return math.exp(min(0, self._seen_s - time_s) / UNLOOK_S)

    def see(self, sighting: Sighting, time_s: float, pose: Pose) -> None:
        """A picture older than the last one is no news, unless that one's time was wrong."""
        if not math.isfinite(time_s) or 0 < self._seen_s - time_s < FORGET_S:
            return
        step_s, axes = abs(time_s - self._seen_s), pose.axes()
        turned_deg = math.hypot(wrap(pose.pan_deg - self._pose.pan_deg), pose[1] - self._pose[1])
        slip_deg = turned_deg * TIMING_S / max(step_s, TIMING_S)
        directions = zip(*angles_deg(sighting.mouths_m() @ axes.T), strict=True)
        sights = [
            Person(face, float(azimuth), float(elevation), variance(face) + slip_deg**2, time_s)
            for face, (azimuth, elevation) in zip(sighting.faces, directions, strict=True)
            if math.isfinite(azimuth + elevation + (face.opening or 0) + sum(face.appearance))
            and 0 <= face.clarity < math.inf
        ]
        self._match(sights, time_s)
        self._look(sighting, axes, step_s)
        self._seen_s, self._pose = time_s, pose

    def _match(self, sights: list[Person], time_s: float) -> None:
        """Pair the nearest first, and before them those that the camera has followed."""
        known, found = self.people(time_s), []
        pairs = [
            (old.face.track != new.face.track, misfit, old, new)
            for old in known
            for new in sights
            if (misfit := old.misfit(new)) < GATE or old.face.track == new.face.track
        ]
        for *_, old, new in sorted(pairs, key=lambda pair: pair[:2]):
            if old in known and new in sights:
                old.follow(new)
                found.append(old)
                known.remove(old)
                sights.remove(new)
        for person in found + sights:
            track, _, _, opening, clarity, _ = person.face
            if opening is not None:
                person.mouth.see(track, time_s, opening, clarity)
        for person in known:
            person.presence *= 0.75
        self._people = (found + sights + known)[: 2 * MOST_FACES]

    def _look(self, sighting: Sighting, head_axes: Floats, step_s: float) -> None:
        pixels, _ = sighting.camera.project(
            USUAL_DISTANCE_M * DIRECTIONS @ head_axes, sighting.size
        )
        in_view = ((pixels >= 0) & (pixels <= sighting.size)).all(axis=-1)
        kept = np.where(
            in_view, math.exp(-min(step_s, LOOK_S) / LOOK_S), math.exp(-step_s / UNLOOK_S)
        )
        clarity = min(sighting.clarity, 1) if sighting.clarity > 0 else 0  # and so not NaN
        self._looked = kept * self._looked + (1 - kept) * in_view * clarity
        self._occupied *= math.exp(-step_s / OCCUPIED_S)
        for person in self._people:
            near = np.abs(wrap(AZIMUTHS_DEG - person.azimuth_deg)) < OCCUPIED_DEG
            self._occupied = np.maximum(self._occupied, person.presence * near)


def variance(face: Face) -> float:
    """Of a face's direction in one picture, in square degrees."""
    return PLAIN_SPREAD_DEG**2 / max(face.clarity, LEAST_CLARITY)
