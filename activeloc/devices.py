"""The three protocols that real, simulated and replayed devices implement.

A device is ready once constructed, and `close` may be called twice. Times are on the audio's clock.
A device that can fail also has a `health` attribute: "ok", or its trouble in a few words.
"""

from typing import NamedTuple, Protocol

import numpy as np

from activeloc.arrays import Floats, Image, Samples
from activeloc.geometry import Pose
from activeloc.sighting import Sighting

HEALTHY = "ok"


class Block(NamedTuple):
    samples: Samples
    time_s: float
    """When the last sample ended. Without lost audio, the count of samples over the rate."""


def as_float32(samples: Samples) -> Floats:
    """Float or integer PCM, with a full scale of 1."""
    if samples.dtype.kind == "f":
        return np.asarray(samples, "<f4")
    scaled = samples.astype("<f4")
    scaled *= 0.5 ** (8 * samples.dtype.itemsize - 1)
    return scaled - 1 if samples.dtype.kind == "u" else scaled


class Frame(NamedTuple):
    image: Image
    time_s: float
    """When the picture was taken."""
    sighting: Sighting | None = None
    """The faces in it, if the camera has looked for them on its own thread."""


class HeadState(NamedTuple):
    measured: Pose | None = None
    """The encoders' reading; None without feedback, or when the read failed."""
    commanded: Pose | None = None
    """The goal that the motors have, after the driver's limits; None if it is not known."""
    heading_deg: float | None = None
    """The heading of a mobile base."""
    self_speaking: bool = False
    """The robot's own loudspeaker is on."""


class Microphone(Protocol):
    @property
    def sample_rate(self) -> int: ...

    def read(self) -> Block | None:
        """Wait for the next block. It is empty while the device is lost, and None at the end."""

    def close(self) -> None: ...


class Camera(Protocol):
    def read(self, time_s: float) -> Frame | Sighting | None:
        """The newest picture (or the faces in it) not yet read by `time_s`. Never waits."""

    def close(self) -> None: ...


class Head(Protocol):
    def read(self, time_s: float) -> HeadState:
        """The state at `time_s`, which never goes back. Never waits."""

    def move(self, goal: Pose, time_s: float) -> None:
        """Set off toward the goal. Never waits for the motion."""

    def close(self) -> None: ...
