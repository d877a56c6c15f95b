import copy
import itertools
import os
import subprocess
import sys

import numpy as np

from activeloc import Ears, Localizer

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


def test_results_do_not_depend_on_where_arrays_lie(speech):
    """A loop drops SIMD, and rounds another way, where it cannot rule out that arrays overlap."""
    sound = speech(40, seconds=1)
    localizer, rng = Localizer(Ears.pair(0.15), 16_000), np.random.default_rng(0)
    localizer.update(sound[:-2000])
    results = set()
    for _ in range(1000):
        twin = copy.deepcopy(localizer)
        heap = [np.empty(size, np.uint8) for size in rng.integers(1500, 1700, 200)]
        heap = list(itertools.compress(heap, rng.random(200) < 0.7))  # leaves holes of a grid's row
        estimate = twin.update(sound[-2000:])
        results.add((estimate.azimuth_deg, estimate.posterior.tobytes(), estimate.talkers))
    assert estimate.talkers
    assert len(results) == 1
