"""The CPU cost of sight at 15 pictures a second on 640x480, beside plain YuNet on every picture.

Usage: python benchmarks/vision.py [--data FOLDER] [--seconds 10]
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from activeloc import Ears, Localizer, Vision
from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation
from activeloc.vision.model import NAME


def filmed(data: Path, faces: int, seconds: float) -> list:
    """People who take turns in front of a head that sways."""
    clips = sorted(data.glob("faces/*.mpg"))
    places = np.linspace(-22, 22, faces + 2)[1:-1].tolist()
    scene = {
        "duration_s": seconds,
        "talkers": [
            {"azimuth_deg": a, "face": str(c)} for a, c in zip(places, clips, strict=False)
        ],
        "head": {"motion": [{"time_s": t, "pan_deg": 10 * (-1) ** t} for t in range(1, 99)]},
        "camera": {"kind": "drawn", "face_model": str(data / "models" / NAME)},
    }
    return list(Simulation(validate(Scene, scene, None)).ticks())


def cpu_s(ticks: list, vision: Vision | None) -> float:
    localizer, start = Localizer(Ears.sphere(), 16_000, vision=vision), time.process_time()
    for tick in ticks:
        localizer.update(tick.block.samples, pan_deg=tick.head.measured.pan_deg)
        if vision and tick.frame:
            localizer.see(tick.frame.image, tick.frame.time_s)
    return time.process_time() - start


def plain_cpu_s(ticks: list, model: Path) -> float:
    detector, start = cv2.FaceDetectorYN.create(str(model), "", (640, 480)), time.process_time()
    for tick in ticks:
        if tick.frame:
            detector.detect(tick.frame.image)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data")
    parser.add_argument("--seconds", type=float, default=10)
    args = parser.parse_args()
    model = args.data / "models" / NAME
    cv2.setNumThreads(1)
    print("% of one core: faces | detection, lips and fusion | plain YuNet, detection alone")
    for faces in (0, 1, 2, 4):
        ticks = filmed(args.data, faces, args.seconds)
        ours_s = cpu_s(ticks, Vision(face_model=model)) - cpu_s(ticks, None)
        shares = (100 * spent_s / args.seconds for spent_s in (ours_s, plain_cpu_s(ticks, model)))
        print(faces, *(f"{share:.1f}" for share in shares), sep=" | ")


if __name__ == "__main__":
    main()
