"""Trains one network on an endless stream of random scenes."""

import logging
from collections import deque
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from activeloc.arrays import Integers
from activeloc.hearing.reliability import UNIT, Reliability
from training.corpus import Sounds
from training.examples import Example, Head, Task, random_example
from training.lessons import Lesson, losses, prepare
from training.network import Network

BATCH, FRESH, KEPT = 12, 3, 1000
"""Clips in a batch, new clips for each batch, and clips kept to draw batches from."""
LOSS_WEIGHTS = torch.tensor([1.0, 0.3, 3.0, 4.0, 0.015])
LEARNING_RATE = 7e-3
_LARGEST = 32767 * float(UNIT)  # of the weights that the package can hold


@dataclass
class Course:
    """As many lessons as are asked for. Each one's number is its seed."""

    sounds: Sounds
    heads: list[Head]
    task: Task

    def example(self, number: int) -> Example:
        return random_example(np.random.default_rng(number), self.sounds, self.heads, self.task)

    def __getitem__(self, number: int) -> Lesson:
        return prepare(self.example(number))


def _batch(lessons: list[Lesson]) -> Lesson:
    return Lesson(*map(torch.stack, zip(*lessons, strict=True)))


def _marked(network: Network, batch: Lesson, state: Tensor | None) -> tuple[Tensor, Tensor]:
    *answer, state = network(batch.features, batch.traits, state)
    return losses(batch, *answer), state.detach()


def _check_export(network: Network, lesson: Lesson) -> None:
    """The package must give what PyTorch gave, to within the 16-bit arithmetic of training."""
    reliability = Reliability(network.export(), lesson.traits.T.numpy())
    steps = lesson.features.float().mT.contiguous().numpy()
    verdicts = map(np.array, zip(*map(reliability.judge, steps), strict=True))
    phase, balance, _, voice, trust, _ = network(lesson.features[None], lesson.traits[None], None)
    for ours, theirs in zip(
        verdicts, (torch.stack([phase, balance], 3), voice, trust), strict=True
    ):
        if np.linalg.norm(ours - theirs.numpy()) > 0.1 * theirs.norm():
            raise RuntimeError("the package's network and PyTorch's disagree")


def fit(
    network: Network, training: Course, validation: Course, batches: int
) -> dict[str, Integers]:
    """The weights that did best on the validation course."""
    tests = [
        _batch([validation[start + n] for n in range(BATCH)]) for start in range(0, 240, BATCH)
    ]
    stream = DataLoader(
        training, None, sampler=range(10**6, 10**9), num_workers=1, prefetch_factor=12
    )
    lessons = (Lesson(*map(torch.clone, lesson)) for lesson in stream)  # out of shared memory
    kept, rng = deque(islice(lessons, 5 * BATCH), KEPT), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=0.04, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        LEARNING_RATE,
        batches,
        pct_start=0.02,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    state, least, best = None, np.inf, {}
    for done in range(1, batches + 1):
        kept.extend(islice(lessons, FRESH))
        batch = _batch([kept[index] for index in rng.choice(len(kept), BATCH, replace=False)])
        loss, state = _marked(network, batch, state)
        state[:, ::2] = 0  # the rest go on from another clip, as when a scene changes
        optimiser.zero_grad()
        (loss @ LOSS_WEIGHTS).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
        optimiser.step()
        schedule.step()
        for weight in network.parameters():
            weight.data.clamp_(-_LARGEST, _LARGEST)
        if done % 500 == 0 or done == batches:
            with torch.no_grad():
                loss = torch.stack([_marked(network, test, None)[0] for test in tests]).mean(0)
                _check_export(network, validation[0])
            logging.info("%d of %d: validation losses %s", done, batches, loss.numpy().round(3))
            if loss @ LOSS_WEIGHTS < least:
                least, best = loss @ LOSS_WEIGHTS, network.export()
    return best
