"""Cuts audio of any rate, arriving in blocks of any length, into steps of short spectra."""

import numpy as np
from scipy import fft

from activeloc.arrays import Complexes, Floats, Samples
from activeloc.compiled import compiled

STEP_S = 0.032
FRAMES = 2
"""Spectra in one step. Each overlaps the one before it by half."""
BIN_HZ, FIRST_BIN, BINS = FRAMES / STEP_S / 2, 3, 224
"""The bins that are heard: from 94 Hz to 7 kHz."""
_LOUDEST = np.float32(1e12)  # far above 32-bit PCM, and its square fits a float32


def _hop(sample_rate: float) -> int:
    """The hop nearest to its nominal length that has only small factors, for a quick FFT."""
    nominal = sample_rate * STEP_S / FRAMES
    smooth = (n for n in range(int(0.95 * nominal), int(1.05 * nominal)) if 2310**12 % n == 0)
    return min(smooth, key=lambda n: abs(n - nominal))


@compiled
def _windowed(audio: Floats, window: Floats) -> Floats:
    """Frames as (frames, samples, channels). One with an impossible sample is made silent."""
    hop, factors = len(window) // 2, window.ravel()
    windowed = np.empty((len(audio) // hop - 1, *window.shape), np.float32)
    for frame in range(len(windowed)):
        samples, out, sound = audio[frame * hop :].ravel(), windowed[frame].ravel(), True
        for index in range(len(factors)):
            sound &= abs(samples[index]) < _LOUDEST
            out[index] = samples[index] * factors[index]
        if not sound:
            out[:] = 0
    return windowed


class Framer:
    """Works at the audio's own rate: the window grows with it, so the bins stay where they are."""

    def __init__(self, sample_rate: float, channels: int) -> None:
        self.hop = _hop(sample_rate)
        self.step = FRAMES * self.hop
        """Samples in one step."""
        self.frequencies_hz = (FIRST_BIN + np.arange(BINS)) * sample_rate / (2 * self.hop)
        window = np.hanning(2 * self.hop + 1)[:-1, None] / (2 * self.hop)
        self._window = np.tile(window.astype(np.float32), channels)
        self._audio = np.empty((self.hop + self.step, channels), np.float32)
        self.lead_in = np.full((self.hop, channels), np.nan, np.float32)
        """What stands before the first sample: an abrupt start is not an onset."""
        self.restart()

    def restart(self) -> None:
        """The next sample does not follow the last."""
        self._audio[self.step :] = self.lead_in
        self.missing = self.step
        """How many more samples complete the step."""

    def push(self, samples: Samples) -> Floats | None:
        """Take at most `missing` samples. A full step gives its audio, after the hop before it.

        The next call overwrites that.
        """
        if self.missing == self.step:
            self._audio[: self.hop] = self._audio[self.step :]
        start = self.hop + self.step - self.missing
        self._audio[start : start + len(samples)] = samples
        self.missing -= len(samples)
        if self.missing:
            return None
        self.missing = self.step
        return self._audio

    def spectra(self, audio: Floats) -> Complexes:
        """Every whole frame of (samples, channels), as (frames, channels, frequencies)."""
        spectra: Complexes = fft.rfft(_windowed(audio, self._window).mT)
        return spectra
