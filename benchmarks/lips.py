"""How often do the lips alone pick the talker, as the picture and the sound get worse?

Usage: python benchmarks/lips.py [--data FOLDER] [--trials 12]

Two GRID faces are drawn 12 degrees apart for the real detector. One speaks for 1.5 s, and the other
mouths another sentence or keeps still. The camera is askew, so the voice seems to lie midway.
"""

import argparse
from pathlib import Path

import numpy as np

from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation
from activeloc.vision.model import NAME

SWAY = [{"time_s": 0.7 * step, "pan_deg": 14 * (-1) ** step} for step in range(1, 4)]
CONDITIONS = {
    "plain: faces 43 pixels wide, 15 Hz": {},
    "the other face is still": {"mouthing": False},
    "faces 21 pixels wide": {"distance_m": 3},
    "30 Hz": {"rate_hz": 30},
    "8 Hz": {"rate_hz": 8},
    "blur of 1 degree": {"blur_deg": 1},
    "pictures stamped 60 ms late": {"clock_offset_s": 0.06},
    "the head sways at 40 degrees a second": {"motion": SWAY},
    "a fan as loud as the voice": {"noise_db": 57},
}


def picked(data, seed, mouthing=True, distance_m=1.5, motion="still", noise_db=40, **camera) -> int:
    """1 if the estimate ends on the talker's face, -1 on the other, and 0 on neither."""
    rng, side = np.random.default_rng(seed), (-1) ** seed
    clips = np.roll(sorted(map(str, data.glob("faces/*.mpg"))), seed)
    begins_s, place = rng.uniform(0, 0.8), {"distance_m": distance_m}
    talker = {"azimuth_deg": 0, "face": clips[0], "speaks_s": [[0.5, 2]]}
    other = {"azimuth_deg": 12 * side, "face": rng.choice(clips[1:]), "level_db": 0}
    askew = {"pan_deg": -6 * side, "true_lens": {"pan_deg": 0}}
    scene = {
        "seed": seed,
        "duration_s": 2,
        "room": {"size_m": [8, 5, 3], "rt60_s": 0.4},
        "head": {"motion": motion},
        "talkers": [talker | place, other | place | {"speaks_s": [[begins_s, 3]] * mouthing}],
        "noises": [{"sound": "fan", "level_db": noise_db}],
        "camera": {"kind": "drawn", "face_model": str(data / "models" / NAME)} | askew | camera,
    }
    *_, last = Simulation(validate(Scene, scene, None)).ticks()
    is_seen = last.estimate.common_cause > 0.5
    return int(np.sign(-side * last.estimate.azimuth_deg)) if is_seen else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data")
    parser.add_argument("--trials", type=int, default=12)
    args = parser.parse_args()
    print("condition | the talker | neither | the other face")
    for name, condition in CONDITIONS.items():
        results = [picked(args.data, seed, **condition) for seed in range(args.trials)]
        print(name, *map(results.count, (1, 0, -1)), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
