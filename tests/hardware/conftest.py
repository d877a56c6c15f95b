import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from activeloc.hardware.clock import Clock
from activeloc.hardware.robot import open_head
from activeloc.settings.models import validate
from activeloc.settings.rig import HeadSettings
from tests.hardware.sense_emulators import SoundServer, Webcam
from tests.hardware.servo_emulators import EMULATORS


@pytest.fixture
def keep():
    """Closes what it is given at the end of the test."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def sound_server(monkeypatch):
    with ExitStack() as stack:

        def start(**form):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # a short path
            server = stack.enter_context(closing(SoundServer(folder, **form)))
            for name, value in server.environment.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


@pytest.fixture
def webcam(keep):
    return keep(Webcam())


@pytest.fixture
def clock():
    """An audio clock that reads the same as the monotonic one."""
    clock = Clock(16_000)
    clock.stamp(0, 0.0)
    return clock


@pytest.fixture
def bench(keep, clock, monkeypatch):
    """Makes emulated servos 1 and 2 of a kind. Their `open(**settings)` gives a head on them."""

    def make(kind, pan_deg=0.0, tilt_deg=0.0):
        servos = keep(EMULATORS[kind]({1: pan_deg, 2: tilt_deg}))
        monkeypatch.setitem(sys.modules, "board", SimpleNamespace(I2C=lambda: servos))

        def open_(clock=clock, **settings):
            usual = {"kind": kind, "port": servos.port, "pan": {"id": 1}, "tilt": {"id": 2}}
            return keep(open_head(validate(HeadSettings, usual | settings), clock))

        servos.open = open_
        servos.pan, servos.tilt = servos.shafts.values()
        return servos

    return make
