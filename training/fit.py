"""Trains one network, and keeps the weights that did best on held-out sounds."""

import logging
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from activeloc.arrays import Integers
from activeloc.hearing.reliability import UNIT, judge, make_network
from training.course import BATCH, Course, stacked
from training.lessons import Lesson, losses, prepare
from training.network import Network

LOSS_WEIGHTS = torch.tensor([1.0, 0.3, 3.0, 4.0, 0.015])
LEARNING_RATE = 7e-3
_LARGEST = 32767 * float(UNIT)  # of the weights that the package can hold


def _marked(network: Network, batch: Lesson, state: Tensor | None) -> tuple[Tensor, Tensor]:
    *answer, state = network(batch.features, batch.traits, state)
    return losses(batch, *answer), state.detach()


def _check_export(network: Network, lesson: Lesson) -> None:
    """The package must give what PyTorch gave, to within the 16-bit arithmetic of training."""
    exported = make_network(network.export(), lesson.traits.numpy())
    steps = lesson.features.float().movedim(0, 2).contiguous().numpy()
    verdicts = map(np.array, zip(*(judge(exported, step) for step in steps), strict=True))
    phase, balance, _, voice, trust, _ = network(
        lesson.features[:, None], lesson.traits[None], None
    )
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
        stacked([prepare(example) for example in validation.examples(range(first, first + BATCH))])
        for first in range(0, 240, BATCH)
    ]
    probe = prepare(next(validation.takes(0)))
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
    for done, batch in enumerate(islice(training.batches(), batches), 1):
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
                _check_export(network, probe)
            logging.info("%d of %d: validation losses %s", done, batches, loss.numpy().round(3))
            if loss @ LOSS_WEIGHTS < least:
                least, best = loss @ LOSS_WEIGHTS, network.export()
    return best
