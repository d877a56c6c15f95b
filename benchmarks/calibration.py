"""How well calibration recovers known faults in simulated robots, and how long it takes.

Usage: python benchmarks/calibration.py [PART ...] [--seeds N] [--data FOLDER]
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist

from activeloc import Ears, Localizer, calibrate_ears
from activeloc.calibration.adaptation import Adaptation
from activeloc.calibration.outcomes.camera import camera_outcome
from activeloc.calibration.outcomes.head import head_outcome
from activeloc.calibration.outcomes.microphones import sweep_array_outcome
from activeloc.calibration.positions import fit_positions
from activeloc.calibration.taking import moves
from activeloc.calibration.taking.bench import simulated
from activeloc.geometry import unit_vectors
from activeloc.loop import ticks
from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation

AHEAD = {"talkers": [{"azimuth_deg": 0, "distance_m": 1.2}], "pause_s": 0}


def scene(seed, **keys):
    return validate(Scene, {"seed": seed, "room": {"rt60_s": 0.5}} | keys, None)


def take(seed, plan, seconds=30, **keys):
    bench = simulated(scene(seed, **keys), "bench")
    return bench, bench.take(plan, seconds, "room")


def speed(seed, _):
    for rate, ears in [(16_000, "sphere:0.08"), (48_000, "sphere:0.08"), (16_000, ring(8))]:
        _, run = take(seed, moves.sweep, sample_rate_hz=rate, ears=ears, **AHEAD)
        pan_deg = run.pose_at(np.arange(len(run.audio)) / rate)[:, 0]
        start_s, start_cpu_s = time.perf_counter(), time.process_time()
        calibrate_ears(run.audio, rate, pan_deg)
        label = f"fit of 30 s, {run.audio.shape[1]} channels at {rate} Hz"
        yield f"{label}, s", time.perf_counter() - start_s
        yield f"{label}, CPU s", time.process_time() - start_cpu_s


def ring(count):
    return (0.05 * unit_vectors(360 * np.arange(count) / count)[:, :2]).tolist()


def array(seed, _):
    for count in (4, 8):
        true_m = ring(count) + np.random.default_rng(seed).normal(0, 0.008, (count, 2))
        bench, run = take(seed, moves.sweep, ears=ring(count), true_ears=true_m.tolist(), **AHEAD)
        found_m = sweep_array_outcome(bench, run, 0).result.model.positions_m[:, :2]
        misses_mm = 1000 * np.linalg.norm(found_m - true_m + true_m.mean(axis=0), axis=1)
        yield f"{count} microphones: worst position, mm", misses_mm.max()


def pyramic(_, data):
    folder = data / "recordings" / "pyramic"
    given = json.loads((folder / "pyramic_tdoa.json").read_text())
    theirs_m = json.loads((folder / "calibrated_locations.json").read_text())["microphones"]
    delays_s = np.pad(np.reshape(given["delays"], (47, -1)).T, [(0, 0), (1, 0)])
    directions = np.reshape(given["sources"], (3, -1)).T
    layout = fit_positions(delays_s, directions, speed_of_sound_m_s=given["sound_speed_mps"])
    yield "median residual, us", 1e6 * np.median(np.abs(layout.residuals_s[:, 1:]))
    yield (
        "distances against the authors', mm",
        1000 * np.abs(pdist(layout.positions_m) - pdist(theirs_m)).mean(),
    )


def head(seed, _):
    rng = np.random.default_rng(seed)
    for sense, camera in [("ear", None), ("camera", {"kind": "drawn"})]:
        true = {
            "pan_scale": rng.choice([-1, 1]) * rng.uniform(0.8, 1.2),
            "speed_deg_s": rng.uniform(80, 200),
            "delay_s": rng.uniform(0.02, 0.12),
            "backlash_deg": rng.uniform(0.5, 3),
            "encoder": bool(seed % 2),
            "clock_offset_s": rng.uniform(0, 0.06) * (seed % 2),
        }
        sound = AHEAD if sense == "ear" else {}
        bench, run = take(seed, moves.exercise, head=true, camera=camera, **sound)
        result = head_outcome(bench, run, trust_ears=True).result
        found, size = result.head, abs(true["pan_scale"])
        gain = found["pan"]["scale"] * (-1 if found["pan"]["reversed"] else 1)
        yield f"by {sense}: scale, %", 100 * (gain / true["pan_scale"] - 1)
        yield f"by {sense}: speed, %", 100 * (found["speed_deg_s"] / size / true["speed_deg_s"] - 1)
        yield f"by {sense}: delay, ms", 1000 * (found["delay_s"] - true["delay_s"])
        yield f"by {sense}: backlash, deg", found["backlash_deg"] - size * true["backlash_deg"]
        if sense == "ear":
            yield (
                "by ear: clock, ms",
                1000 * (result.microphone["latency_s"] - true["clock_offset_s"]),
            )


def camera(seed, _):
    rng = np.random.default_rng(seed)
    true = {"fov_deg": rng.uniform(50, 100)} | {
        f"{a}_deg": rng.uniform(-8, 8) for a in ("pan", "tilt", "roll")
    }
    late_s = rng.uniform(-0.03, 0.1)
    settings = {"kind": "drawn", "true_lens": true, "clock_offset_s": late_s}
    bench, run = take(
        seed, moves.look_around, 20, camera=settings, head={"tilt_limits_deg": [-25, 25]}
    )
    found = camera_outcome(bench, run).result.camera
    yield "field of view, %", 100 * (found["fov_deg"] / true.pop("fov_deg") - 1)
    yield "worst angle of the mounting, deg", max(abs(found[name] - true[name]) for name in true)
    yield "latency, ms", 1000 * (found["latency_s"] - 0.05 - late_s)


def converse(seed, seconds=120, **keys):
    talkers = [{"azimuth_deg": azimuth_deg} for azimuth_deg in (-40, -10, 20, 55)]
    played = scene(seed, room={"rt60_s": 0.4}, talkers=talkers, **keys)
    simulation, adaptation = Simulation(played, seconds), Adaptation()
    localizer = Localizer(simulation.ears, 16_000, motor=played.head.motor(), learner=adaptation)
    devices = {"head": simulation.head, "camera": simulation.camera}
    for _ in ticks(simulation.microphone, localizer, simulation.steering(), **devices):
        pass
    return adaptation


def error_by_ear(seed, ears, true_ears):
    """Of a still head with no camera, after a second of speech from new places."""
    errors = []
    for place, azimuth_deg in enumerate(range(-60, 61, 10)):
        keys = {"talkers": [{"azimuth_deg": azimuth_deg}], "head": {"motion": "still"}}
        played = scene(100 * seed + place + 50, room={"rt60_s": 0.4}, ears=true_ears, **keys)
        *_, last = ticks(Simulation(played, 1.5).microphone, Localizer(ears, 16_000))
        errors.append(90 - abs((last.estimate.azimuth_deg + 90) % 360 - 180) - azimuth_deg)
    return np.abs(errors).mean()


def adapt(seed, data):
    heads = {"sphere": "sphere:0.0875"} | (
        {"KU100": str(data / "heads/ku100.sofa")} if data else {}
    )
    for name, true_ears in heads.items():
        for factor in (0.7, 1.3):
            ears = f"sphere:{0.0875 * factor}"
            adapted = converse(seed, ears=ears, true_ears=true_ears).ears
            for when, tried in [("before", Ears.from_spec(ears)), ("after", adapted)]:
                yield (
                    f"{name}, told {factor} of its size: {when}, deg",
                    error_by_ear(seed, tried, true_ears),
                )


def prism(seed, _):
    shifted = converse(seed, camera={"true_lens": {"pan_deg": 10}})
    yield "left of a 10 deg shift of the camera, deg", shifted.turn_deg + 10


if __name__ == "__main__":
    parts = {f.__name__: f for f in (speed, array, pyramic, head, camera, adapt, prism)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--data", type=Path, help="holds recordings/pyramic and heads/ku100.sofa")
    given = parser.parse_args()
    for name in given.parts or [name for name in parts if given.data or name != "pyramic"]:
        results = {}
        for seed in range(given.seeds):
            for label, value in parts[name](seed, given.data and given.data.resolve()):
                results.setdefault(label, []).append(value)
        for label, values in results.items():
            sizes = np.abs(values)
            print(
                f"{name:8}{label:48} mean {sizes.mean():6.2f}  worst {values[sizes.argmax()]:6.2f}"
            )
