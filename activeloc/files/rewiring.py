"""Faulty wiring in a sound file: put right where it can be, and otherwise refused or told of."""

import logging
from contextlib import closing

import numpy as np

from activeloc.devices import Block, Microphone
from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.files.audio import AudioFile
from activeloc.hardware.wiring import Wiring

SURVEY_S = 12.0
WATCH_ALL_S = 30.0

log = logging.getLogger(__name__)


def reversed_channels(file: AudioFile, ears: Ears, channels: tuple[int, ...]) -> list[int]:
    """Read ahead until the wiring is seen to work, and return the channels to invert.

    A file is refused only if no part of it is sound, and before any estimate is given.
    """
    wiring = Wiring(ears, file.sample_rate, channels, SURVEY_S)
    with closing(file):
        for block in iter(file.read, None):
            if wiring.add(block.samples) and not any(fault.fatal for fault in wiring.faults()):
                return []
    faults = [fault for fault in wiring.faults() if fault.fatal]
    if faults and faults[0].kind != "reversed":
        raise InputError(f"{file.path}: {faults[0].message}")
    for fault in faults:
        log.warning(f"{fault.message}. This analysis corrects it")
    return [channel for fault in faults for channel in fault.channels]


class Rewired:
    """A microphone with reversed channels put right, and a warning of faults that come later."""

    def __init__(self, microphone: Microphone, wiring: Wiring, flipped: list[int]) -> None:
        self.sample_rate, self.close = microphone.sample_rate, microphone.close
        self._microphone, self._wiring, self._flipped = microphone, wiring, flipped

    def read(self) -> Block | None:
        block = self._microphone.read()
        if block is None:
            self._wiring.report(stop=False)
            return None
        if self._flipped:
            block = Block(np.array(block.samples), block.time_s)
            block.samples[:, self._flipped] *= -1
        # Watching all of a long file would take a third as long as localising it.
        if block.time_s < WATCH_ALL_S or block.time_s % 2 < 0.2:
            self._wiring.watch(block.samples, stop=False)
        return block
