"""A whole robot in real time: an emulated servo turns a simulated head, heard through PortAudio."""

import json
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

from activeloc.geometry import Pose
from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation
from tests.hardware.sense_emulators import SoundServer
from tests.hardware.servo_emulators import EMULATORS

LATENCY_S = 0.1
"""Of the pipe and the player that carry the room's sound to the server."""


@contextmanager
def emulated_robot(scene, kind="feetech", sample_rate=16_000, baud_rate=None, **rig):
    """Gives `rig` (a file), `servos`, `pan` and `server`, whose `environment` a run needs."""
    with ExitStack() as stack:
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(0.0002)  # or the room would keep the servos from answering
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(closing(SoundServer(folder, sample_rate=sample_rate)))
        servos = stack.enter_context(closing(EMULATORS[kind]({1: 0.0, 2: 0.0})))
        servos.baud_rate = baud_rate or servos.baud_rate
        usual = {"sample_rate_hz": sample_rate, "room": {"rt60_s": 0.3}, "pause_s": 0}
        room = Simulation(validate(Scene, usual | scene), 7200)

        def hear():
            room.head.hold_at(Pose(*(shaft.angle_deg for shaft in servos.shafts.values())))
            return room.microphone.read().samples

        axes = {"pan": {"id": 1, "limits_deg": [-170, 170]}, "tilt": {"id": 2}}
        settings = {
            "ears": "sphere:0.0875",
            "microphone": {
                "name": "fakemic",
                "sample_rate_hz": sample_rate,
                "latency_s": LATENCY_S,
            },
            "head": {"kind": kind, "port": servos.port, "baud_rate": baud_rate, **axes},
        }
        (folder / "rig.yaml").write_text(json.dumps(settings | rig))
        hear()
        stack.enter_context(server.playing(hear))
        yield SimpleNamespace(
            rig=folder / "rig.yaml", servos=servos, pan=servos.shafts[1], server=server
        )
