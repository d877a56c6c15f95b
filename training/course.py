"""An endless stream of batches, whose lessons a second process makes."""

import mmap
import multiprocessing
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from multiprocessing.queues import Queue

import numpy as np
import torch
from torch import Tensor

from training.corpus import Sounds
from training.examples import Example, Head, Task, random_takes
from training.lessons import Lesson, prepare

BATCH, FRESH, KEPT = 12, 4, 1200
"""Clips in a batch, new clips for each batch, and clips kept to draw batches from."""
TAKES = 5
"""Clips from each room. One core then makes them as fast as the other learns them."""
_AHEAD = 40  # clips that the maker may be in the lead
_PATIENCE_S = 120  # for one clip: after that, the maker has died


def stacked(lessons: list[Lesson]) -> Lesson:
    features, *rest = zip(*lessons, strict=True)
    return Lesson(torch.stack(features, 1), *map(torch.stack, rest))


def _shared(like: Tensor, copies: int) -> Tensor:
    memory = mmap.mmap(-1, copies * like.nbytes)
    return torch.frombuffer(memory, dtype=like.dtype).view(copies, *like.shape)


@dataclass
class Course:
    """Each room's number is its seed."""

    sounds: Sounds
    heads: list[Head]
    task: Task

    def takes(self, room: int) -> Iterator[Example]:
        return random_takes(np.random.default_rng(room), self.sounds, self.heads, self.task)

    def examples(self, rooms: range) -> list[Example]:
        return [next(self.takes(room)) for room in rooms]

    def batches(self) -> Iterator[Lesson]:
        """The clips take turns, so that each is used about as often, and seldom twice in a row."""
        # Not a DataLoader: it maps new memory for each tensor, which takes a seventh of the time.
        parts = [_shared(part, KEPT + _AHEAD) for part in prepare(next(self.takes(0)))]
        slots = [Lesson(*slot) for slot in zip(*parts, strict=True)]
        forking = multiprocessing.get_context("fork")
        empty, filled = forking.Queue(), forking.Queue()
        maker = forking.Process(target=self._fill, args=(slots, empty, filled), daemon=True)
        maker.start()
        try:
            for slot in range(len(slots)):
                empty.put(slot)
            kept = np.array([filled.get(timeout=_PATIENCE_S) for _ in range(KEPT)])
            rng = np.random.default_rng(0)
            while True:
                rng.shuffle(kept)
                for chosen in kept.reshape(-1, BATCH):
                    yield stacked([slots[slot] for slot in chosen])
                    for place in range(FRESH):
                        empty.put(chosen[place])
                        chosen[place] = filled.get(timeout=_PATIENCE_S)
        finally:
            maker.terminate()

    def _fill(self, slots: list[Lesson], empty: Queue, filled: Queue) -> None:
        for room in count(10**6):
            for lesson in map(prepare, islice(self.takes(room), TAKES)):
                slot = empty.get()
                for place, part in zip(slots[slot], lesson, strict=True):
                    place.copy_(part)
                filled.put(slot)
