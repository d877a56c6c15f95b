"""Scores the shipped weights through the public interface, on sounds that training never heard."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from activeloc import Ears, Estimate, Localizer
from activeloc.arrays import Floats
from activeloc.geometry import angles_deg, wrap
from activeloc.hearing import likelihood
from activeloc.hearing.heads import HeadModel
from activeloc.hearing.reliability import ListenFor, Network, Verdict, judge
from activeloc.hearing.templates import Templates, make_templates
from training.examples import Example
from training.stage import STEP, STEPS
from training.synthesis import RATE

SETTLING_STEPS = 15


def _lateral_deg(azimuth_deg: float, elevation_deg: float = 0) -> float:
    sine = np.sin(np.radians(azimuth_deg)) * np.cos(np.radians(elevation_deg))
    return float(np.degrees(np.arcsin(sine)))


def _measures(example: Example, estimates: list[Estimate]) -> Iterator[tuple[str, float]]:
    """Each utterance is judged half a second after it began, unless another overlaps that."""
    lately = np.convolve(example.sounding.sum(axis=0), np.ones(SETTLING_STEPS))[:STEPS]
    for step in np.flatnonzero(lately == 0):
        yield "active with nobody there, %", 100 * estimates[step].active
    for sounding, vector_m in zip(example.sounding, example.vectors_m, strict=True):
        start = sounding.argmax()
        end = start + SETTLING_STEPS
        if not sounding[end:].any() or (example.sounding.sum(0) - sounding)[start:end].any():
            continue
        estimate, (azimuth_deg, elevation_deg) = estimates[end], angles_deg(vector_m)
        truth_deg = _lateral_deg(azimuth_deg - estimate.pan_deg, elevation_deg)
        error_deg = abs(_lateral_deg(estimate.azimuth_deg - estimate.pan_deg) - truth_deg)
        true = estimate.posterior[np.abs(wrap(estimate.grid_deg - azimuth_deg)).argmin()]
        yield "error, deg", error_deg
        yield "within 10 deg, %", 100 * (error_deg < 10)
        yield "noticed, %", 100 * any(one.active for one in estimates[start:end])
        yield (
            "in the 90% region, %",
            100 * (estimate.posterior[estimate.posterior > true].sum() < 0.9),
        )


def score(examples: list[Example], **settings: object) -> dict[str, float]:
    found = defaultdict(list)
    for example in examples:
        localizer = Localizer(Ears(example.head.assumed), RATE, **settings)
        blocks = zip(example.audio.reshape(STEPS, STEP, 2), example.pan_deg, strict=True)
        estimates = [localizer.update(block, pan_deg=pan_deg) for block, pan_deg in blocks]
        for measure, value in _measures(example, estimates):
            found[measure].append(value)
    return {measure: round(float(np.mean(values)), 1) for measure, values in sorted(found.items())}


def report(examples: list[Example], listen_for: ListenFor) -> None:
    """Print the scores, then those with each ingredient taken away."""

    def evenly(network: Network, features: Floats) -> Verdict:
        verdict = Verdict(*judge(network, features))
        verdict.weights[:] = verdict.weights.mean(axis=(0, 2), keepdims=True)
        return verdict

    def echoless(model: HeadModel, frequencies_hz: Floats) -> Templates:
        templates = make_templates(model, frequencies_hz)
        return replace(templates, echoes=0 * templates.echoes)

    print(listen_for, score(examples, listen_for=listen_for))
    for cue in "itd", "ild":
        print(f"  {cue} alone", score(examples, listen_for=listen_for, cues=[cue]))
    with patch.object(likelihood, "make_templates", echoless):
        print("  the echoes' pull left in", score(examples, listen_for=listen_for))
    with patch.multiple(likelihood, judge=evenly, _hear=likelihood._hear.py_func):
        print("  a step's bins weighted alike", score(examples, listen_for=listen_for))
