"""An owl's population vector is a Bayesian estimate.

ITD = 260 µs * sin(0.0143 * degrees), and preferred directions spread by 23.3° (Fischer and Peña,
2011, as Salinas reports it). The ITD's noise is a free parameter, there as here, so three
values are shown.
"""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from activeloc.arrays import Floats
from activeloc.inference.grid import AZIMUTHS_DEG
from activeloc.neural.curves import distribution, log_bell, vector_deg
from activeloc.neural.experiments.finding import BOTH, EAR, EXACT, EYE, Finding
from activeloc.neural.owl import PRIOR_DEG, Tectum

SOURCES_DEG = np.arange(-75.0, 76, 15)
NOISES_US = {20: EYE, 40: EAR, 60: BOTH}
TRIALS = 400


def run(figure: Figure) -> list[Finding]:
    rng, (left, right) = np.random.default_rng(0), figure.subplots(1, 2)
    tectum, findings, gaps_deg = Tectum(rng), [], []
    for noise_us, colour in NOISES_US.items():
        heard_us = rng.normal(_itd_us(SOURCES_DEG), noise_us, (TRIALS, len(SOURCES_DEG)))
        tuning = _log_likelihood(heard_us, tectum.preferred_deg, noise_us)
        posterior = _log_likelihood(heard_us, AZIMUTHS_DEG, noise_us) + log_bell(0, PRIOR_DEG)
        vectors_deg = tectum.estimate_deg(distribution(tuning))
        bayes_deg = vector_deg(distribution(posterior))
        gaps_deg.append(np.sqrt(np.mean((vectors_deg - bayes_deg) ** 2)))
        right.plot(SOURCES_DEG, bayes_deg.mean(axis=0), color=colour, linewidth=1)
        right.plot(SOURCES_DEG, vectors_deg.mean(axis=0), "o", color=colour, label=f"{noise_us} µs")
        at_deg = float(vectors_deg[:, SOURCES_DEG == 45].mean())
        what = f"45° is heard at, with {noise_us} µs of noise"
        findings.append(Finding(what, at_deg, "°", "33° or less", at_deg <= 33))
    right.plot([-75, 75], [-75, 75], ":", color=EXACT, linewidth=1)
    right.plot([-45, 45], [-33, 33], "*", color=EXACT, markersize=12, label="owls")
    right.set(title="The vector (dots) and Bayes (lines)", xlabel="Source (°)", ylabel="Heard (°)")
    right.legend()

    tuning = _log_likelihood(_itd_us(AZIMUTHS_DEG), tectum.preferred_deg[12::25], 40)
    left.plot(AZIMUTHS_DEG, np.exp(tuning), color=EAR, linewidth=1, alpha=0.8)
    left.set(title="Tuning curves crowd where the prior is high", xlim=(-90, 90))
    left.set(xlabel="Source (°)", ylabel="Rate, against the peak")
    gap_deg = max(gaps_deg)
    return [
        Finding("Vector from Bayes, worst rms", gap_deg, "°", "within 2°", gap_deg < 2),
        *findings,
    ]


def _itd_us(azimuth_deg: ArrayLike) -> Floats:
    return np.asarray(260 * np.sin(0.0143 * np.asarray(azimuth_deg)))


def _log_likelihood(heard_us: Floats, azimuths_deg: Floats, noise_us: float) -> Floats:
    return np.asarray(-0.5 * ((heard_us[..., None] - _itd_us(azimuths_deg)) / noise_us) ** 2)
