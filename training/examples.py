"""Random scenes for training: a head in a room, what it hears, and the truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, ndimage, signal

from activeloc import Ears
from activeloc.arrays import Complexes, Floats
from activeloc.geometry import Pose, angles_deg, unit_vectors, wrap
from activeloc.hearing.heads import HeadModel, OpenArray, RigidSphere
from activeloc.hearing.spectra import STEP_S
from activeloc.sim.listener import Listener
from activeloc.sim.room import USUAL_DECAY, Paths, Room
from training import synthesis
from training.corpus import Sounds
from training.synthesis import RATE, log_uniform, wander

STEP = round(STEP_S * RATE)
STEPS = 124
LENGTH = STEPS * STEP
_LEAD_IN, _FFT = 2 * STEP, 160 * STEP  # noise is already sounding, and tails do not wrap
_POSE_DEG = 7.0  # a turning head fades between responses this far apart


class Task(NamedTuple):
    """The kinds of sound to draw from. A kind that is named twice comes twice as often."""

    wanted: list[str]
    unwanted: list[str]
    follows_background: bool = False
    """A steady sound from one place is wanted too, until something new is heard."""


class Head(NamedTuple):
    true: Listener
    assumed: HeadModel


def random_heads(rng: Generator, measured: list[Path]) -> list[Head]:
    """Open pairs, spheres and measured heads, each with a model that is right or a little wrong."""
    heads = []
    for spacing_m in np.geomspace(0.04, 0.3, 10):
        true = OpenArray(np.array([[0, 0.5, 0], [0, -0.5, 0]]) * spacing_m * rng.normal(1, 0.015))
        heads.append(Head(Listener(true, RATE), Ears.pair(spacing_m).model))
    for radius_m in np.geomspace(0.04, 0.13, 8):
        true = Listener(RigidSphere(radius_m * rng.normal(1, 0.03)), RATE)
        heads.append(Head(true, RigidSphere(radius_m)))
    models = [Ears.from_sofa(path).model for path in measured]
    for model in models:
        true = Listener(model, RATE)
        heads += [Head(true, model)] * 3 + [Head(true, RigidSphere(r)) for r in (0.0875, 0.092)]
        heads.append(Head(true, models[rng.integers(len(models))]))
    return heads


@dataclass
class Example:
    head: Head
    audio: Floats
    clean: Floats
    """The audio before the microphones' faults."""
    direct: Floats
    """The part of that that came straight from a wanted source."""
    pan_deg: Floats
    """At each step."""
    vectors_m: Floats
    """(sources, 3): from the head to each wanted source."""
    levels: Floats
    """(sources, steps): the amplitude of each, where 1 is its usual one."""

    @property
    def sounding(self) -> Floats:
        return (self.levels > 0.15).astype(np.float32)


def excerpt(rng: Generator, sounds: Sounds, kind: str, length: int) -> Floats:
    """Part of a sound of this kind at unit level, at another speed and with another colour."""
    names = list(sounds[kind])
    weights = np.sqrt([min(len(sounds[kind][name]), 300 * RATE) for name in names])
    weights *= [(4 if kind == "speech" else 30) if name.startswith("data") else 1 for name in names]
    sound = sounds[kind][names[rng.choice(len(names), p=weights / weights.sum())]]
    speed = log_uniform(rng, *((0.82, 1.18) if kind == "speech" else (0.7, 1.4)))
    if kind == "clatter" and len(sound) < 3 * RATE:
        sound = np.pad(sound, (0, rng.integers(RATE)))
    places = rng.integers(len(sound)) + np.arange(int(length * speed) + 64)
    part = soxr.resample(sound.take(places, mode="wrap").astype(np.float32), speed, 1, "LQ")[
        :length
    ]
    return part / (part.std() + 1e-3)


def _colour(rng: Generator, depth_db: float) -> Floats:
    octaves = np.log2(np.maximum(np.linspace(0, RATE / 2, 257), 60) / 1000)
    gain_db = depth_db * (0.4 * rng.normal() * octaves + wander(rng, 257, rng.integers(2, 12)))
    return np.interp(np.linspace(0, 256, _FFT // 2 + 1), np.arange(257), 10 ** (gain_db / 20))


class _Stage:
    """One room with one head in it, which may turn."""

    def __init__(self, rng: Generator, head: Head) -> None:
        self.rng, self.listener = rng, head.true
        self.size_m = np.array(
            [log_uniform(rng, 3, 12), log_uniform(rng, 3, 9), rng.uniform(2.3, 4.5)]
        )
        rt60_s = (
            (0.05 if rng.random() < 0.04 else log_uniform(rng, 0.15, 1.1))
            * USUAL_DECAY
            * np.exp(0.15 * wander(rng, 7, 2))
        )
        self.room = Room.shoebox(self.size_m, rt60_s)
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

    def place(self, raised_deg: float) -> Floats:
        while True:
            direction = unit_vectors(self.rng.uniform(-180, 180), self.rng.normal(0, raised_deg))
            position_m = self.head_m + log_uniform(self.rng, 0.7, 4) * direction
            if np.all((position_m > 0.2) & (position_m < self.size_m - 0.2)):
                return position_m

    def play(self, sound: Floats, position_m: Floats, parts: int = 1) -> Floats:
        """The sound at the microphones and, as a second part, its direct path alone."""
        rng, listener = self.rng, self.listener
        spectrum = fft.rfft(sound, _FFT) * _colour(rng, 3).astype(np.float32)
        paths = self.room.paths(position_m, self.head_m)
        echo = rng.uniform(0.5, 1.1)  # a mouth or loudspeaker sends less to the walls
        paths.gains[1:] *= echo
        heard = np.zeros((parts, listener.microphones, LENGTH), np.float32)
        coloured, poses = np.pad(fft.irfft(spectrum), (_LEAD_IN, 0)), self.pan_deg / _POSE_DEG
        heard[0] = echo * self._late(spectrum)
        if np.ptp(poses):  # the echoes are others wherever the ears come to
            phase = (poses - poses[0]) * min(10 * self.sway_m, 1.5)
            heard[0] = np.cos(phase) * heard[0] + np.sin(phase) * echo * self._late(spectrum)
        drifts = self.sway_m / np.linalg.norm(paths.vectors_m, axis=1, keepdims=True)
        drifts[0] = 0
        for index in range(int(np.floor(poses.min())), int(np.ceil(poses.max())) + 1):
            share, pose = np.maximum(1 - np.abs(poses - index), 0), Pose(index * _POSE_DEG)
            if not share.any():
                continue
            start, stop = (share > 0).argmax(), LENGTH - (share[::-1] > 0).argmax()
            vectors_m = paths.vectors_m * (1 + drifts * rng.uniform(-1, 1, drifts.shape))
            responses = [listener.early(Paths(vectors_m, paths.gains), pose)[: 2 * _LEAD_IN]]
            responses += [listener.direct(position_m, self.head_m, pose)] if parts == 2 else []
            for part, response in zip(heard, responses, strict=True):
                span = coloured[start + 2 * _LEAD_IN + 1 - len(response) : stop + 2 * _LEAD_IN]
                piece = signal.fftconvolve(span[None], response.T, "full", axes=1)
                part[:, start:stop] += share[start:stop] * piece[:, len(response) - 1 : len(span)]
        return heard

    def _late(self, spectrum: Complexes) -> Floats:
        tail = self.listener.tail(self.room, self.rng)
        return fft.irfft(fft.rfft(tail.T, _FFT) * spectrum)[:, _LEAD_IN:][:, :LENGTH]

    def surround(self, sounds: list[Floats]) -> Floats:
        """The sounds as a diffuse field."""
        tails = (self.listener.tail(self.room, self.rng).T for _ in sounds)
        field = sum(
            fft.rfft(t, _FFT) * fft.rfft(s, _FFT) for t, s in zip(tails, sounds, strict=True)
        )
        return fft.irfft(field * _colour(self.rng, 3).astype(np.float32))[:, _LEAD_IN:][:, :LENGTH]

    def whine(self) -> Floats:
        """A servo, which reaches both microphones through the head's body."""
        rng, speed = self.rng, np.abs(np.gradient(self.pan_deg)) > 0
        speed = ndimage.uniform_filter1d(speed.astype(float), rng.integers(100, 2000))
        tone = synthesis.harmonics(rng, log_uniform(rng, 150, 1200) * (0.3 + speed))
        sound = speed * (tone + rng.random() * synthesis.coloured(rng, LENGTH))
        return np.array([sound, rng.lognormal(0, 0.3) * np.roll(sound, rng.integers(-4, 5))])


def _spans(rng: Generator) -> list[tuple[int, int]]:
    """When each wanted source sounds: none, one, one after the other, or two at once."""
    start = int(max(0, rng.uniform(-0.1, 0.7)) * LENGTH)
    stop = min(LENGTH, start + int(log_uniform(rng, 0.4, 4) * RATE))
    after = stop + int(max(0, rng.uniform(-0.5, 1)) * RATE)
    first, during = (start, stop), ((start + stop) // 2 - rng.integers((stop - start) // 2), LENGTH)
    choices = [[], [first], [first, (after, LENGTH)], [(start, LENGTH), during]]
    return [
        span
        for span in choices[rng.choice(4, p=[0.15, 0.3, 0.37, 0.18])]
        if span[1] - span[0] > 6 * STEP
    ]


def _wanted(rng: Generator, sounds: Sounds, kind: str, start: int, stop: int) -> Floats:
    """A sound between two samples. It may begin anywhere, in mid-syllable too."""
    length = stop - start
    fade = np.minimum(np.arange(length), np.arange(length)[::-1]) / rng.integers(80, 500)
    while True:
        sound = excerpt(rng, sounds, kind, length + 2 * RATE)[:length]
        if sound.std() > 0.5:
            sound *= np.minimum(fade, 1) / sound.std()
            return np.pad(sound, (_LEAD_IN + start, LENGTH - stop))


def _recorded(rng: Generator, audio: Floats) -> Floats:
    """Through microphones that differ, and sometimes a narrow band, clipping or a noise gate."""
    hz = fft.rfftfreq(LENGTH, 1 / RATE)
    ripple = wander(rng, len(hz), 12) * rng.uniform(0, 0.15) + 1j * wander(
        rng, len(hz), 12
    ) * rng.uniform(0, 0.15) * np.sqrt(hz / 4000)
    mismatch = (
        0.1 * np.clip(rng.standard_t(3), -8, 8) + ripple + 2j * np.pi * hz * rng.normal(0, 4e-6)
    )
    spectrum = fft.rfft(audio)
    spectrum[0] *= np.exp(mismatch.astype(np.complex64))
    if rng.random() < 0.1:
        spectrum[:, hz > rng.choice([3700, 4000, 5500])] = 0
    audio = fft.irfft(spectrum)
    if rng.random() < 0.05:
        limit = rng.uniform(0.1, 0.6) * np.abs(audio).max()
        audio = np.clip(audio, -limit, limit)
    if rng.random() < 0.05:
        level = ndimage.maximum_filter1d(np.abs(audio[0]), 2000)
        audio = audio * (level > rng.uniform(0.01, 0.1) * level.max())
    return audio


def _background(
    rng: Generator, stage: _Stage, sounds: Sounds, task: Task, places_m: list[Floats]
) -> Iterator[tuple[Floats, float, Floats | None]]:
    """Each unwanted sound as `_Stage.play` gives it, its level in dB, and any place."""

    def noise(kind: str) -> Floats:
        sound = excerpt(rng, sounds, kind, _LEAD_IN + LENGTH)
        if kind != "machine" and rng.random() < 0.2:
            sound[: rng.integers(LENGTH)] = 0  # or anything that starts would be a talker
        return sound

    yield rng.standard_normal((1, 2, LENGTH), np.float32), rng.uniform(-80, -30), None
    loud_db = rng.uniform(-12, 5) if rng.random() < 0.8 else rng.uniform(-35, -12)
    is_diffuse = rng.random() < (0.6 if task.follows_background else 0.25)
    if is_diffuse or rng.random() < 0.4:
        kind = rng.choice(["machine", "machine", *task.unwanted[: 3 * is_diffuse]])
        level_db = loud_db if is_diffuse else rng.uniform(-45, -15)
        yield stage.surround([noise(kind), noise(kind)])[None], level_db, None
    chances = [1 - 0.8 * (not is_diffuse), 0.8 * (not is_diffuse), 0]
    if not task.follows_background:
        chances = [0.7, 0.3, 0] if is_diffuse else [0.08, 0.8, 0.12]
    for position_m in places_m[: rng.choice(3, p=chances)]:
        played = stage.play(
            noise(rng.choice(task.unwanted)), position_m, 1 + task.follows_background
        )
        yield played, loud_db - rng.exponential(2), position_m
    if np.ptp(stage.pan_deg) and rng.random() < 0.5:
        yield stage.whine()[None], rng.uniform(-30, -3), None


def random_example(rng: Generator, sounds: Sounds, heads: list[Head], task: Task) -> Example:
    head = heads[rng.integers(len(heads))]
    stage, spans = _Stage(rng, head), _spans(rng)
    heard = np.zeros((2, 2, LENGTH), np.float32)
    vectors_m, levels = np.ones((3, 3)), np.zeros((3, STEPS), np.float32)
    positions_m = [stage.place(6) for _ in spans]
    distractors_m = [stage.place(15), stage.place(15)]
    if rng.random() < 0.65:
        for (start, _), position_m in zip(spans, positions_m, strict=True):
            # As often to a distractor, or the network would learn that what lies ahead is a voice.
            if rng.random() < 0.8:
                toward_m = rng.choice([position_m, distractors_m[0]]) - stage.head_m
                stage.turn(start + rng.integers(3, 10) * STEP, angles_deg(toward_m)[0])
        if not spans or rng.random() < 0.2:
            stage.turn(rng.integers(LENGTH), rng.uniform(-180, 180))
    for index, ((start, stop), position_m) in enumerate(zip(spans, positions_m, strict=True)):
        sound = _wanted(rng, sounds, rng.choice(task.wanted), start, stop)
        played = stage.play(sound, position_m, parts=2)
        heard += played * rng.lognormal(0, 0.3) / played[0, :, start:stop].std()
        vectors_m[index] = position_m - stage.head_m
        levels[index] = sound[_LEAD_IN - 128 :][:LENGTH].reshape(STEPS, -1).std(axis=1)

    for played, level_db, position_m in _background(rng, stage, sounds, task, distractors_m):
        played = played * np.float32(10 ** (level_db / 20) / (played[0].std() + 1e-9))
        heard[0] += played[0]
        if task.follows_background and position_m is not None:
            until = spans[0][0] if spans else LENGTH
            heard[1, :, :until] += played[1, :, :until]
            vectors_m[2], levels[2, : until // STEP] = position_m - stage.head_m, 1
    pan_deg = stage.pan_deg[STEP // 4 :: STEP].astype(float)
    return Example(head, _recorded(rng, heard[0]).T, *heard.mT, pan_deg, vectors_m, levels)
