"""Hears a file on a second core, a few seconds ahead of the filter."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import numpy as np

from activeloc.arrays import Floats
from activeloc.devices import Block, Microphone
from activeloc.hearing.likelihood import Hearing

BATCH_VALUES = 150_000
"""Samples times channels. With fewer, the helper spends its time waiting for Python's lock."""
_BATCHES_AHEAD = 2


class Ahead:
    """A microphone whose blocks a fresh `Hearing` has already heard when they are read.

    The localizer must then take every step: no lost audio, no voice of its own, no new head model.
    """

    def __init__(self, microphone: Microphone, hearing: Hearing) -> None:
        self.sample_rate = microphone.sample_rate
        self._microphone, self._hearing = microphone, hearing
        self._blocks = self._heard_blocks()

    def read(self) -> Block | None:
        return next(self._blocks, None)

    def close(self) -> None:
        self._blocks.close()
        self._microphone.close()

    def _heard_blocks(self) -> Generator[Block]:
        batches = self._batches()
        waiting: deque[tuple[list[Block], Future[None]]] = deque()
        with ThreadPoolExecutor(1) as helper:
            while True:
                for blocks, audio in islice(batches, 1 + _BATCHES_AHEAD - len(waiting)):
                    waiting.append((blocks, helper.submit(self._hear, audio)))
                if not waiting:
                    return
                blocks, hearing = waiting.popleft()
                hearing.result()
                yield from blocks

    def _batches(self) -> Iterator[tuple[list[Block], Floats]]:
        """Blocks, and the steps that they complete, as the framer would give them."""
        framer = self._hearing.framer
        rest = framer.lead_in
        while first := self._microphone.read():
            more = islice(iter(self._microphone.read, None), BATCH_VALUES // first.samples.size)
            blocks = [first, *more]
            audio = np.concatenate([rest, *(block.samples for block in blocks)], dtype=np.float32)
            whole = (len(audio) - framer.hop) // framer.step * framer.step
            rest = audio[whole:]
            yield blocks, audio[: framer.hop + whole]

    def _hear(self, audio: Floats) -> None:
        self._hearing.foreheard += self._hearing.hear(self._hearing.framer.spectra(audio))
