"""Faults in the microphones' wiring, as the sound itself shows them."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from activeloc.arrays import Complexes, Floats, Samples
from activeloc.devices import as_float32
from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.geometry import unit_vectors

FRAME_S = 0.064
FRAMES_IN_STRETCH = 4
LOW_BINS = slice(5, 64)
"""From 80 to 1000 Hz, where neighbouring microphones hear much the same."""
FEWEST_SAMPLES = 64
"""Any two channels of fewer may be alike by chance."""
STEP_16_BIT = 2.0**-15
GRACE_WINDOWS = 2
"""For wiring that has worked. A hand that rubs one ear makes the other seem dead meanwhile."""

log = logging.getLogger(__name__)


class Fault(NamedTuple):
    kind: Literal["silent", "dead", "duplicated", "alike", "reversed", "clipping", "invalid"]
    channels: tuple[int, ...]
    """Counted among the ears, from 0."""
    message: str

    @property
    def fatal(self) -> bool:
        """Directions would be wrong."""
        return self.kind not in ("alike", "clipping", "invalid")


class _Stretch(NamedTuple):
    """What a quarter of a second of sound shows."""

    power: Floats
    cross: Complexes
    """Cross spectra (bins, channels, channels), each channel scaled to unit power."""
    alike: Floats
    """For each pair of channels, whether one is a multiple of the other but for rounding."""
    copies: Floats
    """Whether, beyond that, a source straight ahead could not explain it."""
    clipped: Floats
    invalid: NDArray[np.bool_]


class Wiring:
    """Judges the latest `window_s` of sound. Digital silence in every channel does not count.

    `labels` are the channels' numbers on the device or in the file, for the messages.
    """

    def __init__(
        self,
        ears: Ears,
        sample_rate: int,
        labels: Sequence[int] | None = None,
        window_s: float = 3.0,
    ) -> None:
        self._labels = list(labels or range(ears.channels))
        self._frame = round(FRAME_S * sample_rate)
        self._taper = np.hanning(self._frame).astype(np.float32)
        self._polarity = _expected_polarity(ears)
        self._window = round(window_s / FRAME_S / FRAMES_IN_STRETCH)
        self._stretches: deque[_Stretch] = deque(maxlen=self._window)
        self._pending: list[Samples] = []
        self._samples = self._held = self._fresh = self._grace = 0
        self._told: set[str] = set()

    def add(self, samples: Samples) -> bool:
        """Take in a block. True each time that a whole new window has been heard."""
        self._pending.append(samples)
        self._samples += len(samples)
        self._held += len(samples)
        length = self._frame * FRAMES_IN_STRETCH
        if self._held < length:
            return False
        sound = np.concatenate(self._pending)
        self._held %= length
        self._pending = [sound[len(sound) - self._held :]]
        for start in range(0, len(sound) - self._held, length):
            self._measure(sound[start : start + length])
        if whole := self._fresh >= self._window:
            self._fresh = 0
        return whole

    def watch(self, samples: Samples, stop: bool = True) -> None:
        """Take in a block. If `stop`, raise for a lasting, fatal fault. Warn once of others."""
        if self.add(samples):
            self.report(stop)

    def report(self, stop: bool = True) -> None:
        faults = self.faults()
        self._grace = self._grace - 1 if any(fault.fatal for fault in faults) else GRACE_WINDOWS
        for fault in faults:
            if stop and fault.fatal and fault.kind != "silent" and self._grace < 0:
                raise InputError(fault.message)
            if fault.kind not in self._told:
                self._told.add(fault.kind)
                log.warning(fault.message)

    def _measure(self, samples: Samples) -> None:
        sound = np.array(as_float32(samples).T, order="C")
        sizes = np.abs(sound)
        peak = sizes.max(axis=1)
        if (invalid := ~(peak < 1e15)).any():
            sound[~(sizes < 1e15)] = 0
        steps = np.diff(sound).astype(float)  # offsets and hum are in no way signs of life
        covariance = steps @ steps.T / steps.shape[1]
        power = covariance.diagonal()
        if not power.any():
            return
        flat_tops = np.count_nonzero((steps == 0) & (sizes[:, 1:] == peak[:, None]), axis=1)
        likeness = _likeness(covariance, quantised=not (sound[:, :256] % STEP_16_BIT).any())
        clipped = flat_tops * (peak > 0.01) * (power > 0) / len(samples)
        self._stretches.append(_Stretch(power, self._cross(sound), *likeness, clipped, invalid))
        self._fresh += 1

    def _cross(self, sound: Floats) -> Complexes:
        frames = np.zeros((len(sound), FRAMES_IN_STRETCH * self._frame), np.float32)
        frames[:, : sound.shape[1]] = sound - sound.mean(axis=1, keepdims=True)
        frames = frames.reshape(len(sound), FRAMES_IN_STRETCH, -1) * self._taper
        spectra = fft.rfft(frames)[..., LOW_BINS].astype(complex)
        spectra /= np.linalg.norm(spectra, axis=(1, 2), keepdims=True) + 1e-100
        return np.asarray(np.einsum("mtf,ntf->fmn", spectra, spectra.conj()))

    def faults(self) -> list[Fault]:
        """The faults in the window, the gravest first."""
        if not self._stretches and self._held >= FEWEST_SAMPLES:
            self._measure(np.concatenate(self._pending))
        if not self._stretches and self._samples < FEWEST_SAMPLES:
            return []
        if not self._stretches:
            return [Fault("silent", (), "every channel is silent or NaN: is the microphone muted?")]
        return list(self._faults(_Stretch(*map(np.array, zip(*self._stretches, strict=True)))))

    def _faults(self, window: _Stretch) -> Iterator[Fault]:
        cross = window.cross.sum(axis=0)
        levels = np.sqrt(np.einsum("fmm->fm", cross).real) + 1e-100
        coherence = cross / levels[:, :, None] / levels[:, None, :]
        if dead := _dead(np.quantile(window.power, 0.8, axis=0), coherence):
            yield self._fault("dead", dead, "dead: check the plug and the gain, or choose others")
        if len(pairs := np.argwhere(np.triu(window.copies.all(axis=0), 1))):
            yield self._fault(
                "duplicated",
                pairs[0].tolist(),
                "duplicates, one signal twice: record each microphone on its own channel, not mono",
            )
        elif len(pairs := np.argwhere(np.triu(window.alike.all(axis=0), 1))):
            yield self._fault(
                "alike",
                pairs[0].tolist(),
                "all but the same: a source straight ahead with no echo, or else one signal twice",
            )
        if len(window.power) > 1 and (flipped := _reversed(coherence.real, self._polarity)):
            yield self._fault(
                "reversed", flipped, "reversed in polarity against the rest: swap + and - there"
            )
        if clipped := np.flatnonzero(window.clipped.mean(axis=0) > 0.001).tolist():
            yield self._fault(
                "clipping", clipped, "clipping, which blurs directions: lower the gain"
            )
        if invalid := np.flatnonzero(window.invalid.any(axis=0)).tolist():
            yield self._fault(
                "invalid", invalid, "NaN or infinite in places, which are passed over"
            )

    def _fault(self, kind: str, channels: list[int], trouble: str) -> Fault:
        names = " and ".join(str(self._labels[channel]) for channel in channels)
        subject = f"channels {names} are" if len(channels) > 1 else f"channel {names} is"
        return Fault(kind, tuple(channels), f"{subject} {trouble}")  # type: ignore[arg-type]


def _likeness(covariance: Floats, quantised: bool) -> tuple[Floats, Floats]:
    """`alike` and `copies`. Dithered mono looks just like a faint, clean source straight ahead."""
    power = covariance.diagonal()
    softer, louder = np.minimum.outer(power, power), np.maximum.outer(power, power)
    unexplained = softer - covariance**2 / (louder + 1e-100)
    rounding = np.minimum(2 * STEP_16_BIT**2, 1e-2 * softer) if quantised else 1e-8 * softer
    alike = unexplained < rounding
    identical, panned = unexplained < 1e-12 * softer, louder > 1.2 * softer
    return np.asarray(alike), np.asarray(alike & (identical | panned))


def _dead(power: Floats, coherence: Complexes) -> list[int]:
    """Channels that carry next to nothing, or only a faint hiss of their own."""
    shared = (np.abs(coherence) ** 2).mean(axis=0) * (1 - np.eye(len(power)))
    floor = power.max() * np.where(shared.max(axis=0) < 0.1, 10**-2.5, 1e-6)
    return [int(channel) for channel in np.flatnonzero(power < floor)]


def _expected_polarity(ears: Ears) -> Floats:
    """(bins, channels, channels): +1 or -1 where a pair's correlation has that sign for sound
    from any direction, as it has at long wavelengths, and otherwise 0."""
    frequencies_hz = np.arange(LOW_BINS.start, LOW_BINS.stop) / FRAME_S
    response = ears.model.response(unit_vectors(np.arange(0, 360, 15)), frequencies_hz)
    phase = np.angle(response).transpose(0, 2, 1)
    cosines = np.cos(phase[..., :, None] - phase[..., None, :])
    signs = (cosines.min(axis=0) > 0.1) * 1.0 - (cosines.max(axis=0) < -0.1)
    return np.asarray(signs * (1 - np.eye(ears.channels)))


def _reversed(correlation: Floats, polarity: Floats) -> list[int]:
    """The smaller of two camps of channels whose low frequencies cancel."""
    agreement, bins = correlation * polarity, np.abs(polarity).sum(axis=0)
    mean = agreement.sum(axis=0) / np.maximum(bins, 1)
    # Hum can cancel at a few frequencies, and a room's resonance can agree at a few.
    opposed = (bins >= 4) & (mean < -0.3) & ((agreement > 0.2).sum(axis=0) <= bins / 5)
    if not opposed.any():
        return []
    camps = np.linalg.eigh(mean)[1][:, -1]
    apart = camps * camps[0] < 0
    return [int(i) for i in np.flatnonzero(apart if 2 * apart.sum() <= len(apart) else ~apart)]
