import numpy as np
import pytest

from activeloc.geometry import Pose
from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation


@pytest.fixture(scope="session")
def simulate():
    return lambda **settings: Simulation(validate(Scene, settings))


@pytest.fixture(scope="session")
def listen():
    """All of a simulation's sound, with the head sent to `goal(time_s)`."""

    def listen(simulation, goal=None):
        blocks = []
        for samples, time_s in iter(simulation.microphone.read, None):
            blocks.append(samples)
            if goal:
                simulation.head.move(Pose(*goal(time_s)), time_s)
        return np.concatenate(blocks)

    return listen


@pytest.fixture(scope="session")
def lead_s():
    """How long before channel 1 channel 0 hears a sound, by whitened cross-correlation."""

    def lead_s(audio, rate=16_000):
        spectra = np.fft.rfft(audio * np.hanning(len(audio))[:, None], axis=0)
        cross = spectra[:, 1] * spectra[:, 0].conj()
        correlation = np.fft.irfft(cross / np.abs(cross), 32 * len(audio))
        return (np.roll(correlation, 1000)[:2000].argmax() - 1000) / 32 / rate

    return lead_s
