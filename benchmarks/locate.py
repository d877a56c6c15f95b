"""The speed and memory of `activeloc locate`: python benchmarks/locate.py [MINUTES]

Each figure is of a whole process, start-up included, on speech from a simulated room. It is the
quickest of three rounds, since other work on the machine only ever adds time.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import soxr


def activeloc(*arguments):
    """Wall-clock seconds, CPU seconds and peak megabytes.

    A child's peak starts at its parent's, so this script keeps small.
    """
    start_s = time.perf_counter()
    command = [sys.executable, "-m", "activeloc", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write_sound(path, session, rate, minutes):
    sound, its_rate = soundfile.read(session / "audio.wav", dtype="float32")
    sound = soxr.resample(sound / np.abs(sound).max() / 2, its_rate, rate)
    with soundfile.SoundFile(path, "w", rate, 2) as file:
        for _ in range(3 * minutes):
            file.write(sound)


def main(minutes):
    print(f"activeloc --help: {min(activeloc('--help')[0] for _ in range(5)):.2f} s")
    with TemporaryDirectory() as name:
        folder = Path(name)
        pose = folder / "pose.csv"
        activeloc("run", "--seconds", 20, "--record", folder / "session")
        times_s = np.arange(0, 60 * minutes, 0.02)
        np.savetxt(pose, np.c_[times_s, 60 * np.sin(times_s)], "%.2f", header="time_s pan_deg")
        cases = [
            (1, 48_000, []),
            (minutes, 16_000, []),
            (minutes, 48_000, []),
            (minutes, 48_000, ["--json"]),
            (minutes, 48_000, ["--plot", folder / "belief.png"]),
            (minutes, 48_000, ["--pose", pose]),
        ]

        def timed(length, rate, options):
            sound = folder / f"{length}-{rate}.wav"
            if not sound.exists():
                write_sound(sound, folder / "session", rate, length)
            return activeloc("locate", sound, "--ears", "sphere:0.0875", *options)

        rounds = [[timed(*case) for case in cases] for _ in range(3)]
    print("minutes  rate_hz  options   wall_s   cpu_s  x real time  slowest round  peak_mb")
    for (length, rate, options), *runs in zip(cases, *rounds, strict=True):
        wall_s, cpu_s, peak_mb = min(runs)
        print(
            f"{length:7} {rate:8}  {''.join(options[:1]):7} {wall_s:8.1f} {cpu_s:7.1f} "
            f"{60 * length / wall_s:12.0f} {60 * length / max(runs)[0]:14.0f} {peak_mb:8.0f}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 60)
