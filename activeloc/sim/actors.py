"""A talker or noise source while a scene plays: where it is, and what it gives out."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Final

import numpy as np

from activeloc.arrays import Floats
from activeloc.sim.places import Route
from activeloc.sim.scene import Source
from activeloc.sim.sounds import Sound

FULL_SCALE_DB = 94.0
"""The sound pressure level of a signal whose root mean square is 1."""
FADE_S = 0.01
LOUDNESS_S = 0.04


def amplitude(level_db: float) -> float:
    return float(10 ** ((level_db - FULL_SCALE_DB) / 20))


class Actor[Kind: Source]:
    """Each turn begins on a phrase of the sound, drawn at random."""

    def __init__(
        self,
        settings: Kind,
        route: Route,
        sound: Sound,
        turns_s: Sequence[tuple[float, float]],
        sample_rate: int,
        rng: np.random.Generator,
    ) -> None:
        self.settings: Final = settings
        self.turns_s = turns_s
        self.placed_m: Floats | None = None
        """An offset from the head that overrules the route."""
        self._route, self._sound, self._rate = route, sound, sample_rate
        self._starts = [round(start_s * sample_rate) for start_s, _ in turns_s]
        self._ends = [round(end_s * sample_rate) for _, end_s in turns_s]
        self._shifts = rng.choice(sound.onsets, len(turns_s)) - np.array(self._starts, int)

    def offset_m(self, time_s: float) -> Floats:
        """From the head's centre to the source, in the base frame."""
        return self._route.at(time_s) if self.placed_m is None else self.placed_m

    def turn(self, time_s: float) -> int | None:
        """Which of `turns_s` is under way."""
        sample = round(time_s * self._rate)
        turn = bisect_right(self._starts, sample) - 1
        return turn if turn >= 0 and sample < self._ends[turn] else None

    def began_s(self, time_s: float) -> float:
        """When the turn that is under way began."""
        return self.turns_s[self.turn(time_s) or 0][0]

    def sound_time_s(self, time_s: float) -> float | None:
        """How far into its file the sound is. None between turns."""
        sample = self._sample(time_s)
        return None if sample is None else sample / self._rate

    def speaking(self, time_s: float) -> bool:
        sample = self._sample(time_s)
        return sample is not None and self._sound.sounds_at(sample)

    def loudness(self, time_s: float) -> float:
        """The root mean square around that time, where 1 is this sound's usual."""
        start, size = round((time_s - LOUDNESS_S / 2) * self._rate), round(LOUDNESS_S * self._rate)
        return float(self.signal(start, start + size).std()) / amplitude(self.settings.level_db)

    def signal(self, start: int, stop: int) -> Floats:
        """Any stretch of what is given out, as heard from a metre."""
        signal = np.zeros(stop - start, np.float32)
        fade = FADE_S * self._rate
        for turn in range(bisect_right(self._ends, start), bisect_left(self._starts, stop)):
            begins, ends = self._starts[turn], self._ends[turn]
            first, last = max(start, begins), min(stop, ends)
            samples = np.arange(first, last)
            piece = self._sound.samples[(samples + self._shifts[turn]) % len(self._sound.samples)]
            if first < begins + fade or last > ends - fade:
                piece *= np.minimum(np.minimum(samples - begins, ends - samples) / fade, 1)
            signal[first - start : last - start] = piece
        return signal * amplitude(self.settings.level_db)

    def _sample(self, time_s: float) -> int | None:
        if (turn := self.turn(time_s)) is None:
            return None
        return int(round(time_s * self._rate) + self._shifts[turn]) % len(self._sound.samples)
