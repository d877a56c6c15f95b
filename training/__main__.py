"""Remakes the shipped weights, and scores them on sounds that training never heard."""

import argparse
import logging
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import activeloc.hearing
from training import corpus, validation
from training.examples import Task, random_heads
from training.fit import Course, fit
from training.network import Network

DISTRACTORS = ["machine", "music", "clatter"] * 2 + ["music", "music", "clatter", "alarm"]
EVENTS = ["speech", "clatter", "alarm", "music", "clatter", "alarm"]
# What to listen for: the task, the network's width and memory, and the batches to train on.
RECIPES = {
    "speech": (Task(["speech"], DISTRACTORS), 16, 128, 15_000),
    "any": (Task(EVENTS, ["machine"], follows_background=True), 12, 48, 2_000),
}
HEADS = ("ari-nh898", "kemar-mit", "kemar-mit-large-pinna", "ku100")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds heads/, speech/train/ and noise/train/")
    parser.add_argument("--corpus", type=Path, default=Path(__file__).parent / "corpus")
    parser.add_argument("--only", choices=RECIPES)
    parser.add_argument("--score", action="store_true", help="only score the shipped weights")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    threadpool_limits(1)  # one core trains, and the other makes scenes
    torch.set_flush_denormal(True)

    splits = corpus.load(arguments.corpus, arguments.data)
    measured = [arguments.data / "heads" / f"{name}.sofa" for name in HEADS]
    heads = random_heads(np.random.default_rng(0), measured)
    for name in [arguments.only] if arguments.only else RECIPES:
        task, width, memory, batches = RECIPES[name]
        training, held_out = (Course(splits[split], heads, task) for split in splits)
        if not arguments.score:
            torch.manual_seed(0)
            weights = fit(Network(width, memory), training, held_out, batches)
            np.savez_compressed(Path(activeloc.hearing.__file__).with_name(name), **weights)
        validation.report([held_out.example(number) for number in range(1000, 1600)], name)


if __name__ == "__main__":
    main()
