"""A random room with a head in it, through which any number of sounds can be played."""

from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage

from activeloc.arrays import Complexes, Floats
from activeloc.geometry import Pose, unit_vectors, wrap
from activeloc.hearing.spectra import STEP_S
from activeloc.sim.listener import Listener
from activeloc.sim.room import USUAL_DECAY, Paths, Room
from training import synthesis
from training.synthesis import RATE, log_uniform, wander

STEP = round(STEP_S * RATE)
STEPS = 124
LENGTH = STEPS * STEP
LEAD_IN = 2 * STEP
"""A sound is this much longer than what is heard of it, so that noise is already sounding."""
_FFT = 160 * STEP  # tails do not wrap
_TAPS = 2 * LEAD_IN  # of the early paths
_POSE_DEG = 7.0  # a turning head fades between responses this far apart


def _coloured(rng: Generator, sound: Floats) -> Complexes:
    """The sound's spectrum, with a random slope and ripple."""
    octaves = np.log2(np.maximum(np.linspace(0, RATE / 2, 257), 60) / 1000)
    gain_db = 3 * (0.4 * rng.normal() * octaves + wander(rng, 257, rng.integers(2, 12)))
    gain = np.interp(np.linspace(0, 256, _FFT // 2 + 1), np.arange(257), 10 ** (gain_db / 20))
    return fft.rfft(sound, _FFT) * gain.astype(np.float32)


def _heard(spectra: Complexes) -> Floats:
    return fft.irfft(spectra)[..., LEAD_IN : LEAD_IN + LENGTH]


class Stage:
    """The head may turn. Plan all of its turns before playing anything."""

    def __init__(self, rng: Generator, listener: Listener) -> None:
        self.rng, self.listener = rng, listener
        self.size_m = np.array(
            [log_uniform(rng, 3, 12), log_uniform(rng, 3, 9), rng.uniform(2.3, 4.5)]
        )
        rt60_s = 0.05 if rng.random() < 0.04 else log_uniform(rng, 0.15, 1.1)
        octaves_s = rt60_s * USUAL_DECAY * np.exp(0.15 * wander(rng, 7, 2))
        self.room = Room.shoebox(self.size_m, octaves_s)
        self.head_m = rng.uniform([0.5, 0.5, 0.7], [*(self.size_m[:2] - 0.5), 1.8])
        self.pan_deg = np.full(LENGTH, _POSE_DEG * rng.integers(-25, 25), np.float32)
        self.sway_m = log_uniform(rng, 0.005, 0.3)
        """How far the ears travel through the room from one pose to the next."""

    def turn(self, start: int, azimuth_deg: float) -> None:
        """From a sample on, turn at a servo's speed until the head faces an azimuth."""
        if start < LENGTH:
            turn_deg = _POSE_DEG * round(wrap(azimuth_deg - self.pan_deg[start]) / _POSE_DEG)
            reach_deg = self.rng.uniform(90, 220) * np.arange(LENGTH - start) / RATE
            self.pan_deg[start:] = self.pan_deg[start] + np.clip(turn_deg, -reach_deg, reach_deg)

    def place(self, raised_deg: float) -> Place:
        while True:
            direction = unit_vectors(self.rng.uniform(-180, 180), self.rng.normal(0, raised_deg))
            position_m = self.head_m + log_uniform(self.rng, 0.7, 4) * direction
            if np.all((position_m > 0.2) & (position_m < self.size_m - 0.2)):
                return Place(self, position_m)

    def tail(self) -> Complexes:
        return fft.rfft(self.listener.tail(self.room, self.rng).T, _FFT)

    @cached_property
    def poses(self) -> list[tuple[Pose, slice, Floats]]:
        """Each pose that the head passes, the samples that it has a share in, and that share."""
        passed, places = [], self.pan_deg / _POSE_DEG
        for index in range(int(np.floor(places.min())), int(np.ceil(places.max())) + 1):
            share = np.maximum(1 - np.abs(places - index), 0)
            if len(near := np.flatnonzero(share > 0)):
                span = slice(near[0], near[-1] + 1)
                passed.append((Pose(index * _POSE_DEG), span, share[span]))
        return passed

    @cached_property
    def _field(self) -> list[Complexes]:
        return [self.tail(), self.tail()]

    def surround(self, one: Floats, other: Floats) -> Floats:
        """Two sounds as a diffuse field."""
        first, second = self._field
        return _heard(first * _coloured(self.rng, one) + second * _coloured(self.rng, other))

    def whine(self) -> Floats:
        """A servo, which reaches both microphones through the head's body."""
        rng, speed = self.rng, np.abs(np.gradient(self.pan_deg)) > 0
        speed = ndimage.uniform_filter1d(speed.astype(float), rng.integers(100, 2000))
        tone = synthesis.harmonics(rng, log_uniform(rng, 150, 1200) * (0.3 + speed))
        sound = speed * (tone + rng.random() * synthesis.coloured(rng, LENGTH))
        pair = [sound, rng.lognormal(0, 0.3) * np.roll(sound, rng.integers(-4, 5))]
        return np.array(pair, np.float32)


class Place:
    """Where a source stands. Its responses are made once, which is most of a scene's cost."""

    def __init__(self, stage: Stage, position_m: Floats) -> None:
        self._stage, self._position_m = stage, position_m
        self.vector_m = position_m - stage.head_m
        self._echo = stage.rng.uniform(0.5, 1.1)  # a mouth or loudspeaker sends less to the walls

    def play(self, sound: Floats, parts: int = 1) -> Floats:
        """The sound at the microphones and, as a second part, its direct path alone."""
        spectrum = _coloured(self._stage.rng, sound)
        heard = np.zeros((parts, 2, LENGTH), np.float32)
        for share, tail in self._late:
            heard[0] += share * _heard(tail * spectrum)
        coloured = np.pad(fft.irfft(spectrum), (_TAPS - LEAD_IN, 0))
        routes = [self._early, self._direct] if parts == 2 else [self._early]
        for (_, span, share), *responses in zip(self._stage.poses, *routes, strict=True):
            dry = fft.rfft(coloured[span.start : span.stop + _TAPS], _size(span))
            wet = fft.irfft(np.array(responses) * dry, _size(span))
            heard[..., span] += share * wet[..., _TAPS : _TAPS + len(share)]
        return heard

    @cached_property
    def _late(self) -> list[tuple[Floats, Complexes]]:
        """Tails and their shares: the echoes are others wherever the ears come to."""
        stage = self._stage
        phase = (stage.pan_deg - stage.pan_deg[0]) / _POSE_DEG * min(10 * stage.sway_m, 1.5)
        shares = [share for share in (np.cos(phase), np.sin(phase)) if share.any()]
        return [(self._echo * share, stage.tail()) for share in shares]

    @cached_property
    def _early(self) -> list[Complexes]:
        stage = self._stage
        vectors_m, gains = stage.room.paths(self._position_m, stage.head_m)
        gains[1:] *= self._echo
        drifts = stage.sway_m / np.linalg.norm(vectors_m, axis=1, keepdims=True)
        drifts[0] = 0
        moved_m = vectors_m * (
            1 + drifts * stage.rng.uniform(-1, 1, (len(stage.poses), *drifts.shape))
        )
        return [
            fft.rfft(stage.listener.early(Paths(paths_m, gains), pose)[:_TAPS].T, _size(span))
            for paths_m, (pose, span, _) in zip(moved_m, stage.poses, strict=True)
        ]

    @cached_property
    def _direct(self) -> list[Complexes]:
        stage = self._stage
        return [
            fft.rfft(stage.listener.direct(self._position_m, stage.head_m, pose).T, _size(span))
            for pose, span, _ in stage.poses
        ]


def _size(span: slice) -> int:
    return fft.next_fast_len(span.stop - span.start + _TAPS, real=True)
