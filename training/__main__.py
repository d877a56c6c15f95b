"""Remakes the shipped weights, or scores them on sounds that training never heard."""

import argparse
import ctypes
import logging
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import activeloc.hearing
from training import corpus, validation
from training.course import Course
from training.examples import Task, random_heads
from training.fit import fit
from training.network import Network

DISTRACTORS = ["machine", "music", "clatter"] * 2 + ["music", "music", "clatter", "alarm"]
EVENTS = ["speech", "clatter", "alarm", "music", "clatter", "alarm"]
# What to listen for: the task, the network's width and memory, and the batches to train on.
RECIPES = {
    "speech": (Task(["speech"], DISTRACTORS), 16, 128, 15_000),
    "any": (Task(EVENTS, ["machine"], follows_background=True), 12, 48, 2_000),
}
HEADS = ("ari-nh898", "kemar-mit", "kemar-mit-large-pinna", "ku100")


def _keep_freed_memory() -> None:
    """Or glibc maps each large array afresh, which takes a fifth of the time."""
    most_maps, trim_threshold = -4, -1
    for option, value in (most_maps, 0), (trim_threshold, 2**31 - 1):
        ctypes.CDLL(None).mallopt(option, value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds heads/, speech/train/ and noise/train/")
    parser.add_argument("--corpus", type=Path, default=Path(__file__).parent / "corpus")
    parser.add_argument("--only", choices=RECIPES)
    parser.add_argument("--score", action="store_true", help="score the shipped weights instead")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.set_num_threads(1)
    threadpool_limits(1)  # one core trains, and the other makes scenes
    torch.set_flush_denormal(True)
    _keep_freed_memory()

    splits = corpus.load(arguments.corpus, arguments.data)
    measured = [arguments.data / "heads" / f"{name}.sofa" for name in HEADS]
    heads = random_heads(np.random.default_rng(0), measured)
    for name in [arguments.only] if arguments.only else RECIPES:
        task, width, memory, batches = RECIPES[name]
        training, held_out = (Course(splits[split], heads, task) for split in splits)
        if arguments.score:
            validation.report(held_out.examples(range(1000, 1600)), name)
        else:
            torch.manual_seed(0)
            weights = fit(Network(width, memory), training, held_out, batches)
            np.savez_compressed(Path(activeloc.hearing.__file__).with_name(name), **weights)


if __name__ == "__main__":
    main()
