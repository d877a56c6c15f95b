import numpy as np
import pytest

from activeloc.calibration.taking import moves
from activeloc.calibration.taking.bench import simulated
from activeloc.settings.models import validate
from activeloc.sim.scene import Scene


@pytest.fixture(scope="session")
def run():
    """Put a simulated robot through a plan, with a talker ahead unless the scene says otherwise."""

    def run(plan, seconds, look="room", **keys):
        usual = {"talkers": [{"azimuth_deg": 0, "distance_m": 1.2}], "pause_s": 0}
        bench = simulated(validate(Scene, usual | keys, None), "test")
        return bench, bench.take(plan, seconds, look)

    return run


@pytest.fixture(scope="session")
def sweep(run):
    """The audio at 16 kHz, and the pan at each sample."""

    def sweep(limit_deg=92, **keys):
        _, take = run(moves.sweep, 16, head={"pan_limits_deg": [-limit_deg, limit_deg]}, **keys)
        return take.audio, take.pose_at(np.arange(len(take.audio)) / 16_000)[:, 0]

    return sweep
