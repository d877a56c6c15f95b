"""The simulator's speed and fidelity: python benchmarks/simulation.py [REPEATS]

Times are CPU time on one thread, after the imports and one short warm-up scene.
"""

import os
import sys
import time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pyroomacoustics as pra
from scipy import signal

from activeloc import Ears
from activeloc.geometry import Pose, wrap
from activeloc.settings.models import validate
from activeloc.sim.listener import Listener
from activeloc.sim.room import Room
from activeloc.sim.scene import Scene, load_scene
from activeloc.sim.simulation import Simulation

RATE, SIZE_M, RT60_S = 16_000, [6, 5, 3], 0.6
HEAD_M, SOURCE_M = np.array([2.7, 2.3, 1.3]), np.array([3.8, 3.4, 1.5])
SCENE = {
    "duration_s": 10,
    "room": {"size_m": SIZE_M, "rt60_s": RT60_S},
    "talkers": [{"azimuth_deg": azimuth} for azimuth in (50, -130, -20)],
    "noises": [{"azimuth_deg": 120, "distance_m": 2}],
}
WALKING = SCENE | {
    "pause_s": 0,
    "talkers": [{"azimuth_deg": 150, "walk": [{"time_s": 10, "azimuth_deg": -150}]}],
}
PAIR = Listener(Ears.pair(0.15).model, RATE)


def closed_loop(settings, seed):
    """Seconds from the settings to the last tick, and how many responses the scene calls for: one
    for each sounding source at each block's pose, and those of them that differ."""
    began = time.process_time()
    simulation = Simulation(validate(Scene, settings | {"seed": seed}))
    needed = []
    for tick in simulation.ticks():
        time_s = tick.block.time_s
        for actor in (*simulation.talkers, *simulation.noises):
            if actor.turn(time_s) is not None:
                needed.append((*simulation.head.true_pose(time_s), *actor.offset_m(time_s)))
    return time.process_time() - began, len(needed), len(set(needed))


def pyroomacoustics_response(pose, absorption, order):
    room = pra.ShoeBox(SIZE_M, fs=RATE, materials=pra.Material(absorption), max_order=order)
    room.add_source(SOURCE_M)
    room.add_microphone_array((HEAD_M + PAIR.head.positions_m @ pose.axes().T).T)
    room.compute_rir()
    return [responses[0][40:] for responses in room.rir]


def speed(repeats):
    pra.constants.set("num_threads", 1)
    closed_loop(SCENE | {"duration_s": 0.5}, 0)
    began = time.process_time()
    for pan_deg in range(repeats):
        pyroomacoustics_response(Pose(pan_deg), *pra.inverse_sabine(RT60_S, SIZE_M))
    each_s = (time.process_time() - began) / repeats
    print(f"pyroomacoustics, one response of an open pair: {each_s:.3f} s")
    for name, settings in (("three talkers and a fan", SCENE), ("a walker and a fan", WALKING)):
        runs = [closed_loop(settings, seed) for seed in range(repeats)]
        seconds, every, distinct = np.median(runs, axis=0)
        print(
            f"10 s closed loop, {name}: {seconds:.3f} s. Recomputing would take "
            f"{every * each_s / seconds:.0f} times as long at each pose ({every:.0f} responses), "
            f"or {distinct * each_s / seconds:.0f} times at each change of pose ({distinct:.0f})"
        )


def agreement():
    pose, absorption = Pose(30, 10), 0.2
    room = Room([[0, 0], [6, 0], [6, 5], [0, 5]], 3, absorption)
    ours = PAIR.response(room, SOURCE_M, HEAD_M, pose, np.random.default_rng(0))[PAIR.lead :, 0]
    theirs = pyroomacoustics_response(pose, absorption, 60)[0]
    band = signal.butter(4, [200, 6000], "band", fs=RATE, output="sos")
    ours, theirs = signal.sosfilt(band, ours), signal.sosfilt(band, theirs)
    early = slice(round(0.025 * RATE))
    residual = np.sum((ours[early] - theirs[early]) ** 2) / np.sum(theirs[early] ** 2)
    print(
        f"against pyroomacoustics: the first 25 ms differ by {10 * np.log10(residual):.1f} dB, "
        f"and the whole energy by {10 * np.log10(np.sum(ours**2) / np.sum(theirs**2)):+.1f} dB"
    )


def reverberation():
    rng, listener = np.random.default_rng(0), Listener(Ears.sphere().model, RATE)
    for wanted_s in (0.15, 0.3, 0.6, 1.2, 3):
        errors = []
        for size_m in rng.uniform([3, 3, 2.4], [10, 8, 4], (40, 3)):
            places_m = size_m * rng.uniform(0.1, 0.9, (2, 3))
            response = listener.response(Room.shoebox(size_m, wanted_s), *places_m, Pose(), rng)
            errors.append(pra.experimental.measure_rt60(response[:, 0], RATE, 30) / wanted_s - 1)
        print(f"T30 of 40 rooms asked for {wanted_s} s: {min(errors):+.0%} to {max(errors):+.0%}")


def built_in(repeats):
    shares = []
    for seed in range(repeats):
        simulation = Simulation(load_scene().model_copy(update={"seed": seed}))
        truths = (simulation.truth(tick.block.time_s) for tick in simulation.ticks())
        off_deg = [t.azimuth_deg - t.pose.pan_deg for t in truths if t.azimuth_deg is not None]
        shares.append(np.mean(np.abs(wrap(np.array(off_deg))) <= 10))
    print(f"built-in scene: within 10 degrees for {np.mean(shares):.0%} of the speaking time")


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    speed(repeats)
    agreement()
    reverberation()
    built_in(repeats)
