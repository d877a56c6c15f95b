import os
import subprocess
import sys

SCRIPT = """
from numba.core import event
from activeloc.settings.models import validate
from activeloc.loop import ticks
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation

talkers = [{"azimuth_deg": 40, "elevation_deg": 20}, {"azimuth_deg": -150}]
settings = {"talkers": talkers, "camera": {}, "tuning": {"prior": "learned"}, "duration_s": 6}
robot = Simulation(validate(Scene, settings))
devices = {"head": robot.head, "camera": robot.camera}
loop = ticks(robot.microphone, robot.localizer(), robot.steering(), **devices)
with event.install_recorder("numba:compiler_lock") as recorder:
    estimates = [tick.estimate for tick in loop]
assert not recorder.buffer
print([(one.azimuth_deg, one.spread_deg, one.talkers) for one in estimates if one.active])
"""


def test_fresh_and_stored_code_agree_and_neither_loads_once_the_loop_runs(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, stored = (
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment) for _ in range(2)
    )
    assert b"Talker" in fresh
    assert fresh == stored
