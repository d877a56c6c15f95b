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
_LOUDEST = 1e12  # far above 32-bit PCM, and its square fits a float32


def _hop(sample_rate: float) -> int:
    """The hop nearest to its nominal length that has only small factors, for a quick FFT."""
    nominal = sample_rate * STEP_S / FRAMES
    smooth = (n for n in range(int(0.95 * nominal), int(1.05 * nominal)) if 2310**12 % n == 0)
    return min(smooth, key=lambda n: abs(n - nominal))


@compiled
def _windowed(audio: Floats, window: Floats) -> Floats:
    """Frames as (frames, channels, samples). One with an impossible sample is made silent."""
    hop = len(window) // 2
    frames = audio.shape[1] // hop - 1
    windowed = np.empty((frames, len(audio), len(window)), np.float32)
    for frame in range(frames):
        sound = True
        for channel in range(len(audio)):
            samples = audio[channel, frame * hop :]
            for index in range(len(window)):
                sound &= abs(samples[index]) < _LOUDEST
                windowed[frame, channel, index] = samples[index] * window[index]
        if not sound:
            windowed[frame] = 0
    return windowed


class Framer:
    """Works at the audio's own rate: the window grows with it, so the bins stay where they are."""

    def __init__(self, sample_rate: float, channels: int) -> None:
        self.hop = _hop(sample_rate)
        self.step = FRAMES * self.hop
        """Samples in one step."""
        self.frequencies_hz = (FIRST_BIN + np.arange(BINS)) * sample_rate / (2 * self.hop)
        self._window = np.hanning(2 * self.hop + 1)[:-1].astype(np.float32)
        self._audio = np.empty((channels, self.hop + self.step), np.float32)
        self.restart()

    def restart(self) -> None:
        """The next sample does not follow the last."""
        self._audio[:, : self.hop] = np.nan  # an abrupt start is not an onset
        self.missing = self.step
        """How many more samples complete the step."""

    def push(self, samples: Samples) -> Complexes | None:
        """Take at most `missing` samples. A full step gives (frames, channels, frequencies)."""
        start = self.hop + self.step - self.missing
        self._audio[:, start : start + len(samples)] = samples.T
        self.missing -= len(samples)
        if self.missing:
            return None
        spectra = self.spectra(self._audio)
        self._audio[:, : self.hop] = self._audio[:, self.step :]
        self.missing = self.step
        return spectra

    def spectra(self, audio: Floats) -> Complexes:
        """Every whole frame of (channels, samples)."""
        spectra: Complexes = fft.rfft(_windowed(audio, self._window), norm="forward")
        return spectra
