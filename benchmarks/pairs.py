"""After a minute of conversation, is the right one of two covered faces 8 degrees apart chosen?

Usage: python benchmarks/pairs.py [--data FOLDER] [--couples 5] [--speech exam]

Voices are LibriSpeech readers, in simulated rooms with a fan. Directions and lips come from the
fast camera, and looks from `Vision` on GRID faces, bare in the conversation and masked in the test.
The two change seats and say new words, and the ears have a lasting error.
"""

import argparse
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from activeloc.settings.models import validate
from activeloc.sim.company import Company
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation
from activeloc.vision.model import NAME

UTTERANCES = 10
EAR_ERRORS_S = {"none": 0, "5 deg": 50e-6}


@cache
def looks(data: Path, clip: Path, covered: bool) -> list:
    scene = {
        "duration_s": 2,
        "talkers": [{"azimuth_deg": 0, "face": str(clip), "mouth_covered": covered}],
        "head": {"motion": "still"},
        "camera": {"kind": "drawn", "face_model": str(data / "models" / NAME)},
    }
    played = Simulation(validate(Scene, scene, None)).ticks()
    return [face.appearance for tick in played if tick.sighting for face in tick.sighting.faces]


def with_real_looks(data: Path, clips, rng):
    def dress(simulation: Simulation, covered: bool) -> None:
        camera, read = simulation.camera, simulation.camera.read
        places = np.array([one.azimuth_deg for one in simulation.scene.talkers])

        def dressed(face):
            person = np.abs(places - (320 - face.mouth[0]) / 8).argmin()
            return face._replace(appearance=tuple(rng.choice(looks(data, clips[person], covered))))

        camera.read = lambda t: (s := read(t)) and s._replace(faces=tuple(map(dressed, s.faces)))

    return dress


def trial(args, seed: int, delay_s: float, folder: Path) -> list[float]:
    rng = np.random.default_rng(seed)
    voices = rng.choice(sorted(args.data.glob(f"speech/{args.speech}/*")), 2, replace=False)
    clips = rng.choice(sorted(args.data.glob("faces/*.mpg")), 2, replace=False)
    company = Company(
        voices,
        folder,
        seed=seed,
        room={"size_m": [6, 5, 3], "rt60_s": rng.uniform(0.3, 0.7)},
        noises=[{"sound": "fan", "level_db": rng.uniform(40, 50)}],
        microphone={"delays_s": [rng.choice([-1, 1]) * delay_s, 0]},
    )
    company.dress = with_real_looks(args.data, clips, rng)
    company.converse()
    middle_deg = rng.uniform(-20, 20)
    seats_deg = {0: middle_deg - 4, 1: middle_deg + 4}
    order = rng.permutation(np.arange(UTTERANCES) % 2)
    true_deg, shares = np.array([seats_deg[person] for person in order]), []
    for paired in (True, False):
        voices_deg = list(zip(order, true_deg, strict=True))
        azimuths_deg, _ = company.meet(seats_deg, voices_deg, paired=paired)
        shares += [
            np.mean((azimuths_deg > middle_deg) == order),
            np.mean(abs(azimuths_deg - true_deg) <= 2),
        ]
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data")
    parser.add_argument("--couples", type=int, default=5)
    parser.add_argument("--speech", default="exam")
    args = parser.parse_args()
    print("ear error | with pairs: right face, within 2 deg | without: the same (% of utterances)")
    for name, delay_s in EAR_ERRORS_S.items():
        with TemporaryDirectory() as folder:
            rows = [trial(args, seed, delay_s, Path(folder)) for seed in range(args.couples)]
        print(name, "| {:.0f}, {:.0f} | {:.0f}, {:.0f}".format(*100 * np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
