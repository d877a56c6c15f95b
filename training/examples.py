"""Random scenes for training: a head in a room, what it hears, and the truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, ndimage

from activeloc import Ears
from activeloc.arrays import Floats
from activeloc.geometry import angles_deg
from activeloc.hearing.heads import HeadModel, OpenArray, RigidSphere
from activeloc.sim.listener import Listener
from training.corpus import Sounds
from training.stage import LEAD_IN, LENGTH, STEP, STEPS, Place, Stage
from training.synthesis import RATE, log_uniform, wander

_PADDED = 2**16  # just over a clip, and a quick size for an FFT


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
    start, needed = rng.integers(len(sound)), int(length * speed) + 64
    looped = np.tile(sound, 2 + needed // len(sound)) if start + needed > len(sound) else sound
    part = soxr.resample(looped[start:][:needed].astype(np.float32), speed, 1, "LQ")[:length]
    return part / (part.std() + 1e-3)


class _Talk(NamedTuple):
    place: Place
    start: int
    stop: int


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
            return np.pad(sound, (LEAD_IN + start, LENGTH - stop))


def _recorded(rng: Generator, audio: Floats) -> Floats:
    """Through microphones that differ, and sometimes a narrow band, clipping or a noise gate."""
    hz = np.linspace(0, RATE / 2, 257)
    level = 0.1 * np.clip(rng.standard_t(3), -8, 8) + wander(rng, 257, 12) * rng.uniform(0, 0.15)
    phase = wander(rng, 257, 12) * rng.uniform(0, 0.15) * np.sqrt(hz / 4000)
    mismatch = np.exp(level + 1j * (phase + 2 * np.pi * hz * rng.normal(0, 4e-6)))
    spectrum = fft.rfft(audio, _PADDED)
    spectrum[0] *= np.interp(fft.rfftfreq(_PADDED, 1 / RATE), hz, mismatch)
    if rng.random() < 0.1:
        spectrum[:, rng.choice([3700, 4000, 5500]) * _PADDED // RATE :] = 0
    audio = fft.irfft(spectrum)[:, :LENGTH]
    if rng.random() < 0.05:
        limit = rng.uniform(0.1, 0.6) * np.abs(audio).max()
        audio = np.clip(audio, -limit, limit)
    if rng.random() < 0.05:
        level = ndimage.maximum_filter1d(np.abs(audio[0]), 2000)
        audio = audio * (level > rng.uniform(0.01, 0.1) * level.max())
    return audio


def _background(
    rng: Generator, stage: Stage, sounds: Sounds, task: Task, places: list[Place]
) -> Iterator[tuple[Floats, float, Place | None]]:
    """Each unwanted sound as `Place.play` gives it, its level in dB, and any place."""

    def noise(kind: str) -> Floats:
        sound = excerpt(rng, sounds, kind, LEAD_IN + LENGTH)
        if kind != "machine" and rng.random() < 0.2:
            sound[: rng.integers(LENGTH)] = 0  # or anything that starts would be a talker
        return sound

    yield rng.standard_normal((1, 2, LENGTH), np.float32), rng.uniform(-80, -30), None
    loud_db = rng.uniform(-12, 5) if rng.random() < 0.8 else rng.uniform(-35, -12)
    is_diffuse = rng.random() < (0.6 if task.follows_background else 0.25)
    if is_diffuse or rng.random() < 0.4:
        kind = rng.choice(["machine", "machine", *task.unwanted[: 3 * is_diffuse]])
        level_db = loud_db if is_diffuse else rng.uniform(-45, -15)
        yield stage.surround(noise(kind), noise(kind))[None], level_db, None
    chances = [1 - 0.8 * (not is_diffuse), 0.8 * (not is_diffuse), 0]
    if not task.follows_background:
        chances = [0.7, 0.3, 0] if is_diffuse else [0.08, 0.8, 0.12]
    for place in places[: rng.choice(3, p=chances)]:
        played = place.play(noise(rng.choice(task.unwanted)), 1 + task.follows_background)
        yield played, loud_db - rng.exponential(2), place
    if np.ptp(stage.pan_deg) and rng.random() < 0.5:
        yield stage.whine()[None], rng.uniform(-30, -3), None


def _plan_turns(rng: Generator, stage: Stage, talks: list[_Talk], distractor: Place) -> None:
    for place, start, _ in talks:
        # As often to a distractor, or the network would learn that what lies ahead is a voice.
        if rng.random() < 0.8:
            toward_m = rng.choice([place.vector_m, distractor.vector_m])
            stage.turn(start + rng.integers(3, 10) * STEP, angles_deg(toward_m)[0])
    if not talks or rng.random() < 0.2:
        stage.turn(rng.integers(LENGTH), rng.uniform(-180, 180))


def random_takes(
    rng: Generator, sounds: Sounds, heads: list[Head], task: Task
) -> Iterator[Example]:
    """One room, head and plan of who speaks when, again and again with other sounds and noise."""
    head = heads[rng.integers(len(heads))]
    stage = Stage(rng, head.true)
    talks = [_Talk(stage.place(6), *span) for span in _spans(rng)]
    distractors = [stage.place(15), stage.place(15)]
    if rng.random() < 0.65:
        _plan_turns(rng, stage, talks, distractors[0])
    pan_deg = stage.pan_deg[STEP // 4 :: STEP].astype(float)
    while True:
        heard = np.zeros((2, 2, LENGTH), np.float32)
        vectors_m, levels = np.ones((3, 3)), np.zeros((3, STEPS), np.float32)
        for index, (place, start, stop) in enumerate(talks):
            sound = _wanted(rng, sounds, rng.choice(task.wanted), start, stop)
            played = place.play(sound, parts=2)
            heard += played * (rng.lognormal(0, 0.3) / played[0, :, start:stop].std())
            vectors_m[index] = place.vector_m
            levels[index] = sound[LEAD_IN - 128 :][:LENGTH].reshape(STEPS, -1).std(axis=1)
        for played, level_db, place in _background(rng, stage, sounds, task, distractors):
            played *= 10 ** (level_db / 20) / (played[0].std() + 1e-9)
            heard[0] += played[0]
            if task.follows_background and place:
                until = talks[0].start if talks else LENGTH
                heard[1, :, :until] += played[1, :, :until]
                vectors_m[2], levels[2, : until // STEP] = place.vector_m, 1
        yield Example(head, _recorded(rng, heard[0]).T, *heard.mT, pan_deg, vectors_m, levels)
