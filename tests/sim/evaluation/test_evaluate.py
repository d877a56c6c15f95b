import csv
import os
import shlex
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy import stats

from activeloc.sim.evaluation.runner import evaluate
from activeloc.sim.evaluation.suite import load_suite

METHODS = '''
import os, pathlib, time
from activeloc.sim.evaluation import Guess

class Fixed:
    def __init__(self, ears, sample_rate, azimuth_deg=40):
        self.azimuth_deg = azimuth_deg
        with open(pathlib.Path(__file__).with_name("started"), "a") as file:
            file.write(".")
    def update(self, block):
        return self.azimuth_deg

class Picky(Fixed):
    """Gives up on a head that starts turned."""
    def update(self, block, pan_deg, time_s):
        if time_s < 0.05 and pan_deg > 10:
            self.give_up()
        return Guess(40)
    def give_up(self):
        raise RuntimeError("<b>no</b>")

class Crashing(Picky):
    def give_up(self):
        os._exit(1)

class Waiting(Picky):
    def give_up(self):
        while pathlib.Path(__file__).with_name("wait").exists():
            print("waiting", flush=True)
            time.sleep(0.1)
'''
SUITE = """
scene: {duration_s: 1.2, pause_s: 0, room: {rt60_s: 0.2}, talkers: [{}]}
sweep: {head.start_pan_deg: [0, 20]}
random: {talkers.0.azimuth_deg: {uniform: [35, 65]}}
"""


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "mine.py").write_text(METHODS)

    def write(methods, seeds=2, base=SUITE):
        (tmp_path / "my suite.yaml").write_text(f"{base}\nseeds: {seeds}\nmethods: {methods}")
        return tmp_path / "my suite.yaml"

    return write


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_known_answer_gets_its_known_error_and_interval(cli, suite, tmp_path):
    path = suite("[{name: fixed, use: 'mine.py:Fixed', options: {azimuth_deg: 30}}]", seeds=4)
    assert cli("evaluate", path, "-o", tmp_path / "out", "--jobs", 1).status == 0
    rows = table(tmp_path / "out/results.csv")
    errors_deg = [float(row["talkers.0.azimuth_deg"]) - 30 for row in rows]
    assert [float(row["error_deg"]) for row in rows] == pytest.approx(errors_deg)
    assert {row["covered_90_share"] for row in rows} == {""}
    overall = table(tmp_path / "out/summary.csv")[0]
    low, high = stats.ttest_1samp(errors_deg[::2], 0).confidence_interval()
    assert [float(overall["low"]), float(overall["high"])] == pytest.approx(
        [max(low, 0), high], abs=1e-3
    )


def test_a_small_but_steady_lead_is_the_best_and_a_tie_is_not(suite, tmp_path):
    methods = [
        {"name": str(azimuth), "use": "mine.py:Fixed", "options": {"azimuth_deg": azimuth}}
        for azimuth in (30, 31)
    ]
    results = evaluate(load_suite(suite(methods, seeds=3)), tmp_path / "out", jobs=1)
    assert (results.best("error_deg"), results.best("noticed_share")) == (1, None)


@pytest.mark.parametrize("ears", ["sphere:0.0875", "[[0.04, 0], [-0.02, 0.035], [-0.02, -0.035]]"])
def test_the_product_and_both_baselines_turn_to_a_talker_behind(cli, suite, tmp_path, ears):
    scene = f"duration_s: 3, turn_s: 9, ears: {ears}, talkers: [{{azimuth_deg: 130}}]"
    path = suite("[activeloc, srp, normmusic, still]", 1, f"scene: {{{scene}}}")
    assert cli("evaluate", path, "-o", tmp_path / "out", "--jobs", 1).status == 0
    *moving, still = table(tmp_path / "out/results.csv")
    for row in moving:
        assert float(row["median_error_deg"]) < 10
        assert float(row["faced_share"]) == 1
    assert float(still["travel_deg"]) == float(still["facing_share"]) == 0


def test_results_are_the_same_in_one_process_in_two_and_on_dask(cli, suite, tmp_path):
    from distributed import LocalCluster

    path = suite("[activeloc, 'mine.py:Picky']")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        ways = [("--jobs", 1), ("--jobs", 2), ("--dask", cluster.scheduler_address)]
        for index, way in enumerate(ways):
            assert cli("evaluate", path, "-o", tmp_path / str(index), *way).status == 1
        assert cluster.scheduler.n_tasks >= 8
    assert len({(tmp_path / f"{index}/results.csv").read_bytes() for index in range(3)}) == 1


@pytest.mark.parametrize(
    ("name", "jobs", "cause"), [("Picky", 1, "no"), ("Crashing", 2, "crashed")]
)
def test_a_failing_trial_is_reported_and_the_others_are_kept(
    cli, suite, tmp_path, name, jobs, cause
):
    run = cli("evaluate", suite(f"['mine.py:{name}']", 1), "-o", tmp_path / "out", "--jobs", jobs)
    good, bad = table(tmp_path / "out/results.csv")
    assert run.status == 1
    assert cause in run.err and cause in bad["failure"]
    assert good["error_deg"] and not good["failure"] and not bad["error_deg"]
    again = cli("evaluate", tmp_path / "my suite.yaml", "-o", tmp_path / "out", "--jobs", jobs)
    assert again.status == 1 and cause in again.err


def test_a_killed_run_resumes_where_it_stopped(cli, suite, tmp_path):
    path, output = suite("['mine.py:Waiting']"), tmp_path / "out"
    (tmp_path / "wait").touch()
    command = [sys.executable, "-m", "activeloc", "evaluate", path, "-o", output, "--jobs=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"waiting\n"
        os.kill(process.pid, signal.SIGKILL)
    (tmp_path / "wait").unlink()
    with (output / "journal.jsonl").open("a") as journal:
        journal.write('{"key": "1 0')
    assert cli("evaluate", path, "-o", output, "--jobs", 1).status == 0
    assert len((tmp_path / "started").read_text()) == 2 + 3
    assert cli("evaluate", path, "-o", tmp_path / "whole", "--jobs", 1).status == 0
    assert table(output / "results.csv") == table(tmp_path / "whole/results.csv")


def test_only_what_is_new_or_changed_runs_again(cli, suite, tmp_path):
    def started(path):
        (tmp_path / "started").write_text("")
        assert cli("evaluate", path, "-o", tmp_path / "out", "--jobs", 1).status == 0
        return len((tmp_path / "started").read_text())

    assert [started(suite("['mine.py:Fixed']", seeds)) for seeds in (1, 2)] == [2, 2]
    (tmp_path / "mine.py").write_text(METHODS + "# changed")
    assert started(suite("['mine.py:Fixed']")) == 4
    before = (tmp_path / "out/results.csv").read_bytes()
    for folder in (tmp_path / "out", tmp_path):
        assert (
            cli("evaluate", suite("[srp]", 2, SUITE.replace("65", "66")), "-o", folder).status == 2
        )
    assert (tmp_path / "out/results.csv").read_bytes() == before


def test_recordings_are_scored_against_their_truth(cli, suite, tmp_path, speech):
    soundfile.write(tmp_path / "pair.wav", speech(25, seconds=2), 16_000)
    (tmp_path / "truth.csv").write_text("Time (s);true_azimuth_deg\n0;25,0\n1,5;\n")
    assert cli("simulate", "-o", tmp_path / "kept", "--seconds", 3).status == 0
    recordings = """recordings:
  - kept
  - {file: pair.wav, ears: pair:0.15, azimuth_deg: [25, -80]}
  - {file: pair.wav, ears: [[0, 0.075], [0, -0.075]], truth: truth.csv}"""
    path = suite("[itd-only, 'mine.py:Fixed']", 1, recordings)
    assert cli("evaluate", path, "-o", tmp_path / "out", "--jobs", 1).status == 0
    rows = table(tmp_path / "out/results.csv")
    assert [float(row["error_deg"]) for row in rows[1::2]] == [15, 15, 15]
    assert max(float(row["lateral_error_deg"]) for row in rows[::2]) < 6
    assert {row["facing_share"] for row in rows} == {""}


def test_the_report_stands_alone_and_its_commands_replay(cli, suite, tmp_path, browser):
    hostile = "=<img src=x> $a^$ [/b] 語"
    methods = f"[activeloc, {{name: '{hostile}', use: 'mine.py:Picky'}}]"
    sweep = f"[0, 20], talkers.0.voice: {{'{hostile}': john, other: cori}}"
    path = suite(methods, 2, SUITE.replace("[0, 20]", sweep) + "name: </title><h1>x")
    assert cli("evaluate", path, "-o", tmp_path / "out", "--jobs", 1).status == 1
    rows = table(tmp_path / "out/results.csv")
    assert rows[1]["method"] == rows[1]["talkers.0.voice"] == f"'{hostile}"

    page, outside = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("request", lambda request: outside.append(request.url))
    page.on("console", lambda message: outside.append(message.text))
    page.goto(address := (tmp_path / "out/report.html").as_uri())
    assert [url for url in outside if not url.startswith("data:")] == [address]
    assert page.locator("h1").all_inner_texts() == ["</title><h1>x"]
    assert hostile in page.locator("#overall thead").inner_text()
    assert "RuntimeError: <b>no</b>" in page.locator("#failures").inner_text()
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 10 and min(widths) > 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    command = shlex.split(page.locator("#worst .command").first.inner_text())
    replay = cli(*command[1:], "-o", tmp_path / "kept")
    worst_deg = max(float(row["error_deg"]) for row in rows[::2])
    assert f"\nerror_deg: {worst_deg}\n" in replay.out
    assert np.any(soundfile.read(tmp_path / "kept/audio.wav")[0])


def test_a_method_in_a_module_runs_again_when_it_changes_and_only_then(
    cli, suite, tmp_path, monkeypatch
):
    def started():
        (tmp_path / "started").write_text("")
        assert cli("evaluate", path, "-o", tmp_path / "~5 cm", "--jobs", 1).status == 0
        return len((tmp_path / "started").read_text())

    monkeypatch.syspath_prepend(tmp_path)
    path = suite("[{name: ~5 cm, use: 'mine:Fixed'}, {name: ./~5 cm, use: 'mine:Fixed'}]", 1)
    assert [started(), started()] == [4, 0]
    (tmp_path / "mine.py").write_text(METHODS + "# changed")
    assert started() == 4
    del sys.modules["mine"]


def test_a_scene_with_no_talkers_is_pointed_out(cli, suite, tmp_path):
    path = suite("['mine.py:Fixed']", 1, "scene: {duration_s: 0.2}")
    assert "are there talkers?" in cli("evaluate", path, "-o", tmp_path / "out", "-j", 1).err


def test_a_suite_that_is_not_utf_8_still_gets_its_report(cli, suite, tmp_path):
    path = suite("['mine.py:Fixed']", 1)
    path.write_bytes("# 45°".encode("cp1252") + path.read_bytes())
    assert cli("evaluate", path, "-o", tmp_path / "out", "--jobs", 1).status == 0


@pytest.mark.parametrize("rows", ["1800000000,25", "0,25\n1500,"])
def test_a_truth_on_another_clock_is_refused(cli, suite, tmp_path, speech, rows):
    soundfile.write(tmp_path / "pair.wav", speech(25, seconds=2), 16_000)
    (tmp_path / "truth.csv").write_text(f"time_s,true_azimuth_deg\n{rows}\n")
    path = suite("[srp]", 1, "recordings: [{file: pair.wav, ears: pair:0.15, truth: truth.csv}]")
    run = cli("evaluate", path, "-o", tmp_path / "out", "--jobs", 1)
    assert run.status == 1 and "from the start of the sound" in run.err


def test_no_method_chases_the_robot_s_own_loudspeaker(suite, tmp_path):
    scene = """
scene: {duration_s: 2, noises: [{sound: john, level_db: 65, azimuth_deg: 50, plays_s: [[0.5, 2]]}]}
sweep: {noises.0.loudspeaker: [true, false]}"""
    loaded = load_suite(suite("[activeloc, normmusic]", 1, scene))
    own_deg, another_deg = evaluate(loaded, tmp_path / "out", jobs=1).of("travel_deg")
    assert own_deg.max() == 0 and another_deg.min() > 20


def test_a_method_that_hangs_fails_its_trial_and_no_other(cli, suite, tmp_path):
    (tmp_path / "wait").touch()
    run = ("evaluate", suite("['mine.py:Waiting']", 1), "-o", tmp_path / "out", "-j", 1)
    suite("['mine.py:Waiting']", 1, SUITE + "timeout_s: 4")
    assert cli(*run).status == 1
    failures = [row["failure"] for row in table(tmp_path / "out/results.csv")]
    assert failures == ["", "it was still running after timeout_s, 4 s"]
    (tmp_path / "wait").unlink()
    suite("['mine.py:Waiting']", 1)
    assert cli(*run).status == 0
