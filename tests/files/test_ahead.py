import threading

import numpy as np
import pytest
import soundfile

from activeloc import Ears, Localizer
from activeloc.cli.report import json_line
from activeloc.files import ahead
from activeloc.files.playback import open_playback


@pytest.fixture
def talk(tmp_path, speech):
    def write(rate=16_000, seconds=3):
        sound = speech(40, seconds=seconds, rate=rate)
        sound[rate // 2] = np.nan
        soundfile.write(tmp_path / "talk.wav", sound, rate, "FLOAT")
        return tmp_path / "talk.wav"

    return write


def assert_same_as_a_plain_localizer(playback):
    localizer = Localizer(Ears.pair(0.15), playback.localizer.sample_rate)
    played = list(playback.ticks)
    for tick in played:
        pan_deg, tilt_deg = tick.head.measured or (None, None)
        plain = localizer.update(
            tick.block.samples,
            pan_deg=pan_deg,
            tilt_deg=tilt_deg,
            self_speaking=tick.head.self_speaking,
        )
        assert json_line(tick.estimate) == json_line(plain)
        np.testing.assert_array_equal(tick.estimate.posterior, plain.posterior)
    assert played[-1].block.time_s == pytest.approx(playback.duration_s)
    assert any(tick.estimate.active for tick in played)


@pytest.mark.parametrize("rate", [8_000, 22_050, 44_100, 48_000])
@pytest.mark.parametrize("values", [1, 20_000, ahead.BATCH_VALUES])
def test_hearing_ahead_changes_no_estimate(talk, monkeypatch, rate, values):
    monkeypatch.setattr(ahead, "BATCH_VALUES", values)
    with open_playback(talk(rate), "pair:0.15") as playback:
        assert playback.is_unbroken
        assert_same_as_a_plain_localizer(playback)


@pytest.mark.parametrize("speaks", [0, 1])
@pytest.mark.parametrize("rate", [16_000, 22_050])
def test_nor_with_poses_or_the_robots_own_voice(talk, tmp_path, monkeypatch, speaks, rate):
    monkeypatch.setattr(ahead, "BATCH_VALUES", 1)  # at 22,050 Hz some blocks complete no step
    pose = tmp_path / "pose.csv"
    pose.write_text(f"time_s,pan_deg,self_speaking\n0,0,0\n1,5,{speaks}\n1.2,9,0\n3,0,0\n")
    with open_playback(talk(rate), "pair:0.15", pose=pose) as playback:
        assert_same_as_a_plain_localizer(playback)


def test_the_lead_is_bounded_and_the_thread_ends_with_the_ticks(talk, monkeypatch):
    monkeypatch.setattr(ahead, "BATCH_VALUES", 6_000)
    threads = threading.active_count()
    with open_playback(talk(), "pair:0.15") as playback:
        ticks = playback.ticks
        next(ticks)
        ticks.close()
        assert threading.active_count() == threads
        assert 0 < len(playback.localizer.hearing.foreheard) < 20  # of 93
