"""The speed and memory of `activeloc evaluate`: python benchmarks/evaluate.py [TRIALS]

Each figure is of the whole command, start-up and report included. Trials last five seconds.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIM = Path(__file__).resolve().parents[1] / "sim"
SUITE = """
scene: {scene}
random:
  room.rt60_s: {{uniform: [0.2, 1.0]}}
  talkers.*.azimuth_deg: {{uniform: [-170, 170]}}
seeds: {trials}
"""


def peak_mb(pid):
    """The most that a process has held, and the most that any of its children has."""

    def held(pid):
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000

    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return held(pid), max(map(held, children), default=0)
    except OSError, IndexError:  # it has just ended
        return 0, 0


def evaluate(name, suite, folder, jobs):
    output = folder / f"{suite.stem}-{jobs}"
    command = [sys.executable, "-m", "activeloc", "evaluate", suite, "-o", output, f"--jobs={jobs}"]
    began, peaks = time.perf_counter(), (0, 0)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peaks = tuple(map(max, peaks, peak_mb(process.pid), strict=False))
            time.sleep(0.1)
    seconds = time.perf_counter() - began
    if process.returncode:
        sys.exit(f"{name} failed")
    workers = f", {peaks[1]:.0f} MB a worker" if jobs > 1 else ""
    print(f"{name}, --jobs {jobs}: {seconds:.1f} s, {peaks[0]:.0f} MB{workers}", flush=True)
    return seconds, (output / "results.csv").read_bytes()


def main(trials, folder):
    def run(trials, jobs):
        suite = folder / f"{trials}.yaml"
        suite.write_text(SUITE.format(scene=SIM / "scenes/two-talkers.yaml", trials=trials))
        return evaluate(f"{trials:,} trials", suite, folder, jobs)

    print(f"{os.cpu_count()} cores")
    run(max(trials // 10, 2), 2)
    evaluate("quick.yaml", SIM / "suites/quick.yaml", folder, 2)
    (two_s, two_table), (one_s, one_table) = run(trials, 2), run(trials, 1)
    print(f"two jobs are {one_s / two_s:.2f} times as fast; same results: {one_table == two_table}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000, Path(folder))
