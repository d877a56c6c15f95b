"""All the devices of a rig, opened together and closed in a safe order."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from activeloc.ears import Ears
from activeloc.hardware.clock import Clock
from activeloc.hardware.head import LiveHead
from activeloc.hardware.microphone import LiveMicrophone
from activeloc.hardware.motors import open_motors
from activeloc.settings.rig import HeadSettings, Rig

if TYPE_CHECKING:
    from activeloc.hardware.camera import LiveCamera


class Robot(NamedTuple):
    ears: Ears
    microphone: LiveMicrophone
    camera: LiveCamera | None
    head: LiveHead | None


@contextmanager
def open_rig(rig: Rig, find_faces: bool = True) -> Iterator[Robot]:
    """The head is opened last, when all else is known to work, and is stopped first."""
    ears = rig.load_ears()
    with ExitStack() as stack:
        microphone = stack.enter_context(closing(open_microphone(rig, ears)))
        _warm_up(rig, ears, microphone.sample_rate)
        camera = head = None
        if rig.camera:
            camera = stack.enter_context(closing(open_camera(rig, microphone.clock, find_faces)))
        if rig.head:
            head = stack.enter_context(closing(open_head(rig.head, microphone.clock)))
        yield Robot(ears, microphone, camera, head)


def _warm_up(rig: Rig, ears: Ears, sample_rate: int) -> None:
    """Load the compiled code, which at first takes long enough to starve a head's driver."""
    estimate = rig.localizer(ears, sample_rate).update(np.zeros((1, ears.channels)))
    if gaze := rig.gaze():
        gaze.update(replace(estimate, active=True))


def open_microphone(rig: Rig, ears: Ears) -> LiveMicrophone:
    settings = rig.microphone
    channels = rig.channels(ears)
    return LiveMicrophone(settings.name, channels, settings.sample_rate_hz, settings.latency_s)


def open_camera(rig: Rig, clock: Clock, find_faces: bool = True) -> LiveCamera:
    from activeloc.hardware.camera import LiveCamera

    assert rig.camera
    vision = rig.camera.vision() if find_faces else None
    return LiveCamera(rig.camera, clock, vision.detect if vision else None)


def open_head(settings: HeadSettings, clock: Clock) -> LiveHead:
    return LiveHead(open_motors(settings), settings, clock)
