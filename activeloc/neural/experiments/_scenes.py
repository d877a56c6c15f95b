"""The experiments' way into the simulator and the evaluator."""

from pathlib import Path
from typing import Any

import numpy as np

from activeloc.arrays import Floats
from activeloc.settings.models import validate
from activeloc.sim.evaluation.suite import load_suite
from activeloc.sim.evaluation.trial import play
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation


def simulate(**settings: Any) -> Simulation:
    return Simulation(validate(Scene, settings, None))


def evaluate(name: str, *measures: str) -> tuple[list[str], Floats]:
    """Run a suite of this folder. Returns its methods' names, and (measures, methods, trials)."""
    suite = load_suite(Path(__file__).with_name(name))
    found = [
        [play(suite, trial, method).measures for trial in range(suite.trials)]
        for method in suite.methods
    ]
    values = [[[one.get(measure, np.nan) for one in row] for row in found] for measure in measures]
    return [method.name for method in suite.methods], np.array(values)
