"""CPU time of `Localizer.update` and `Gaze.update`, beside pyroomacoustics' SRP.

Usage: python benchmarks/hearing.py
"""

import time

import numpy as np
import pyroomacoustics

from activeloc import Ears, Gaze, Localizer
from activeloc.geometry import unit_vectors
from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation

SECONDS, REPEATS = 8, 7


def blocks_of(ears, rate, block_s):
    """Two people who talk at once in an echoing room."""
    talkers = [{"azimuth_deg": a, "speaks_s": [[0, SECONDS]]} for a in (40, -20)]
    scene = {"duration_s": SECONDS, "sample_rate_hz": rate, "ears": ears, "talkers": talkers}
    simulation = Simulation(validate(Scene, scene))
    audio = np.concatenate([block.samples for block in iter(simulation.microphone.read, None)])
    return simulation.ears, np.split(audio[: SECONDS * rate], round(SECONDS / block_s))


def ours(ears: Ears, rate, blocks):
    """The process's CPU seconds, and the wall time of each call."""
    localizer, gaze, calls_s = Localizer(ears, rate), Gaze(), []
    start = time.process_time()
    for index, block in enumerate(blocks):
        called = time.perf_counter()
        gaze.update(localizer.update(block, pan_deg=0.01 * index))
        calls_s.append(time.perf_counter() - called)
    return time.process_time() - start, calls_s


def srp(blocks):
    positions = np.array([[0, 0], [0.115, -0.115]])
    finder = pyroomacoustics.doa.SRP(positions, 16_000, 512, azimuth=np.radians(np.arange(-90, 91)))
    start = time.process_time()
    for block in blocks:
        spectrum = np.fft.rfft(block.T * np.hanning(512))
        finder.locate_sources(spectrum[..., None], freq_range=[300, 7000])
    return time.process_time() - start


def ring(count):
    return (0.05 * unit_vectors(np.arange(count) * 360 / count)).tolist()


def main():
    cases = {
        "2 microphones, 16 kHz, 32 ms": ("sphere:0.0875", 16_000, 0.032),
        "2 microphones, 48 kHz, 10 ms": ("sphere:0.0875", 48_000, 0.01),
        **{f"{n} microphones, 16 kHz, 32 ms": (ring(n), 16_000, 0.032) for n in (4, 8, 16)},
    }
    print("case | CPU s per audio s | first call, ms | 99th percentile, ms | CPU over wall time")
    for name, (spec, rate, block_s) in cases.items():
        ears, blocks = blocks_of(spec, rate, block_s)
        cpus_s, calls_s = zip(*(ours(ears, rate, blocks) for _ in range(REPEATS)), strict=True)
        busy = np.median(cpus_s / np.sum(calls_s, axis=1))
        print(
            f"{name} | {min(cpus_s) / SECONDS:.4f} | {1e3 * calls_s[0][0]:.2f} "
            f"| {1e3 * np.percentile(calls_s, 99):.2f} | {busy:.2f}"
        )
    blocks = blocks_of("sphere:0.0875", 16_000, 0.032)[1]
    print(f"pyroomacoustics SRP | {min(srp(blocks) for _ in range(3)) / SECONDS:.4f}")


if __name__ == "__main__":
    main()
