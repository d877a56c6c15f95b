"""A collicular network learns to join the senses.

One network is reared on sounds and lights that coincide, and one on unrelated ones. The ceiling of
the Hebbian links is a free parameter, chosen to put the window in the published range (Parisi and
others, 2017). A third network has scikit-neuromsi's fixed links, and so nothing free.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from activeloc.arrays import Floats
from activeloc.neural import colliculus as model
from activeloc.neural.colliculus import Network, hill, place_deg, reared
from activeloc.neural.experiments.finding import BOTH, EAR, EXACT, EYE, Finding

APART_DEG = np.arange(0.0, 41)
STRENGTHS = np.linspace(0.8, 1.3, 11)
SOUND = model.SOUND * hill(0, model.SOUND_DEG)


def run(figure: Figure) -> list[Finding]:
    left, right = figure.subplots(1, 2)
    return [*_ventriloquism(left), *_enhancement(right)]


def _ventriloquism(axes: Axes) -> list[Finding]:
    fixed = Network()
    fixed.links = 1.4 * hill(model.PLACES_DEG[0], 5)
    together, incongruent, unrelated, reference = (
        _pulls_deg(axes, reared(), 1, color=BOTH, label="reared together"),
        _pulls_deg(axes, reared(), 0.3, color=EYE, label="the same, congruence 0.3"),
        _pulls_deg(axes, reared(False), 1, color=EAR, label="reared unrelated"),
        _pulls_deg(axes, fixed, 1, color=EXACT, linestyle=":", label="fixed links"),
    )
    axes.axvspan(20, 25, color="0.93", zorder=0)
    axes.set(title="A light pulls a sound", xlabel="Disparity (°)", ylabel="Pull (°)")
    axes.legend(loc="upper right")
    window, lessened, given = map(_window_deg, (together, incongruent, reference))
    beyond, stray = np.abs(together[APART_DEG > 25]).max(), np.abs(unrelated).max()
    near, far = 90 + reference[[10, 30]]
    return [
        Finding("Widest disparity that pulls", window, "°", "20 to 25°", 20 <= window <= 25),
        Finding("Largest pull beyond 25°", beyond, "°", "negligible", beyond < 2),
        Finding("Widest, at congruence 0.3", lessened, "°", "less", lessened < window),
        Finding("Largest pull, reared unrelated", stray, "°", "none", stray < 2),
        Finding("Fixed links: sound 90°, light 100°", near, "°", "98.5°", abs(near - 98.5) < 0.5),
        Finding("Fixed links: sound 90°, light 120°", far, "°", "90.1°", abs(far - 90.1) < 0.5),
        Finding("Fixed links: widest that pulls", given, "°", "20 to 25°", 20 <= given <= 25),
    ]


def _pulls_deg(axes: Axes, network: Network, congruence: float, **style: str) -> Floats:
    lights = model.LIGHT * hill(APART_DEG, model.LIGHT_DEG)
    pulls_deg = place_deg(network.perceive(SOUND, lights, congruence).ear)
    axes.plot(APART_DEG, pulls_deg)[0].set(**style)
    return pulls_deg


def _window_deg(pulls_deg: Floats) -> float:
    return float(APART_DEG[pulls_deg > APART_DEG / 2].max())


def _enhancement(axes: Axes) -> list[Finding]:
    together, unrelated = _gains(reared()), _gains(reared(False))
    axes.plot(STRENGTHS, together, "o-", color=BOTH, label="reared together")
    axes.plot(STRENGTHS, unrelated, "o-", color=EAR, label="reared unrelated")
    axes.set(title="Weak stimuli gain most from each other", xlabel="Strength, against the usual")
    axes.set(ylabel="Response to both, over the better alone (%)")
    axes.legend()
    weak, strong, stray = together[0], together[-1], float(unrelated.max())
    return [
        Finding("Enhancement of strong stimuli", strong, "%"),
        Finding("Enhancement of weak stimuli", weak, "%", "greater", weak > strong),
        Finding(
            "Largest enhancement, reared unrelated", stray, "%", "not super-additive", stray < 50
        ),
    ]


def _gains(network: Network) -> Floats:
    sounds = STRENGTHS[:, None] * SOUND
    lights = STRENGTHS[:, None] * model.LIGHT * hill(0, model.LIGHT_DEG)
    ear, eye, both = (
        network.respond(network.perceive(*stimuli)).max(axis=1)
        for stimuli in ((sounds, 0 * lights), (0 * sounds, lights), (sounds, lights))
    )
    return np.asarray(100 * (both / np.maximum(ear, eye) - 1))
