import numpy as np
import pytest

from activeloc import Ears, Localizer
from activeloc.hearing.rings import RING_DEG
from activeloc.hearing.templates import make_templates

RATE = 16_000


def coherence(spacing_m, frequencies_hz):
    """Of two microphones in free air, for sound from all round."""
    return np.sinc(2 * frequencies_hz * spacing_m / 343)


@pytest.mark.parametrize("spacing_m", [0.04, 0.15, 0.3])
def test_echoes_have_the_coherence_of_a_diffuse_field(spacing_m):
    frequencies_hz = np.linspace(100, 7000, 50)
    echoes = make_templates(Ears.pair(spacing_m).model, frequencies_hz).echoes[0]
    delays_s = spacing_m * np.sin(np.radians(RING_DEG))[:, None] / 343
    in_step = np.cos(2 * np.pi * delays_s * frequencies_hz)
    assert echoes == pytest.approx(coherence(spacing_m, frequencies_hz) * in_step, abs=0.01)


@pytest.mark.parametrize("azimuth_deg", [-60, 45])
def test_noise_from_all_round_does_not_pull_a_narrow_pair_to_the_centre(speech, azimuth_deg):
    voice = speech(azimuth_deg, [(0, 0.025), (0, -0.025)], seconds=12)
    frequencies_hz = np.fft.rfftfreq(len(voice), 1 / RATE)
    common, apart = np.fft.rfft(np.random.default_rng(0).normal(size=voice.T.shape))
    common *= np.sqrt(1 + coherence(0.05, frequencies_hz))
    apart *= np.sqrt(1 - coherence(0.05, frequencies_hz))
    noise = np.fft.irfft([common + apart, common - apart]).T
    localizer = Localizer(Ears.pair(0.05), RATE)
    estimates = map(localizer.update, np.split(voice + noise * voice.std() / noise.std(), 120))
    heard_deg = np.median([estimate.azimuth_deg for estimate in estimates if estimate.active])
    assert heard_deg == pytest.approx(azimuth_deg, abs=1)
