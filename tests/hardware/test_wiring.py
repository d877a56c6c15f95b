import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import fftconvolve, resample_poly

from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.hardware.wiring import Wiring

RATE = 16_000
PAIR = Ears.pair(0.15)
SQUARE_M = 0.02285 * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])


def found(sound, ears=PAIR, rate=RATE):
    """Every fault that a live run would report."""
    wiring, faults = Wiring(ears, rate), []
    for block in np.array_split(sound, max(1, len(sound) // 480)):
        if wiring.add(block):
            faults += wiring.faults()
    return {(fault.kind, fault.channels) for fault in faults + wiring.faults()}


def pcm(sound):
    return np.round(sound * 32767).astype(np.int16)


@given(azimuth_deg=st.floats(-180, 180), gain_db=st.floats(-30, 30), level_db=st.floats(-100, 80))
def test_sound_wiring_is_left_alone(speech, azimuth_deg, gain_db, level_db):
    gains = 10 ** (np.array([level_db, level_db + gain_db]) / 20)
    assert not found(speech(azimuth_deg) * gains)


@pytest.mark.parametrize("hiss", [1e-3, 5e-5])
@pytest.mark.parametrize("encode", [np.asarray, pcm])
def test_a_talker_straight_ahead_is_no_duplicate(speech, encode, hiss):
    assert not found(encode(speech(0, hiss=hiss)))


def test_digital_silence_offsets_and_hum_are_no_faults(speech):
    sound = speech(40)
    hum = 0.05 * np.sin(2 * np.pi * 100 * np.arange(len(sound)) / RATE)[:, None] * [1, -1]
    assert not found(np.concatenate([np.zeros((10 * RATE, 2)), sound + hum + [0.2, -0.1]]))


HISS = np.random.default_rng(1).normal(0, 1e-4, 4 * RATE)
FAULTS = {
    "muted": (lambda a, b: (0 * a, 0 * b), "silent", ()),
    "zeros": (lambda a, b: (a, 0 * b), "dead", (1,)),
    "stuck": (lambda a, b: (0 * a + 0.3, b), "dead", (0,)),
    "unplugged": (lambda a, b: (a, HISS), "dead", (1,)),
    "copy": (lambda a, b: (a, a), "duplicated", (0, 1)),
    "panned mono": (lambda a, b: (a, 0.6 * a), "duplicated", (0, 1)),
    "reversed": (lambda a, b: (a, -b), "reversed", (1,)),
    "clipped": (lambda a, b: (np.clip(a, -0.08, 0.08), b), "clipping", (0,)),
}


@pytest.mark.parametrize("encode", [np.asarray, pcm])
@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_named_with_its_channel(speech, name, encode):
    spoil, kind, channels = FAULTS[name]
    assert found(encode(np.column_stack(spoil(*speech(70).T)))) == {(kind, channels)}


def test_wild_samples_are_not_taken_for_bad_wiring(speech):
    sound = speech(70)
    sound[[9000, 20_000, 30_000, 40_000], 0] = np.nan, np.inf, 1e38, 1e6
    assert found(sound) == {("invalid", (0,))}


@pytest.mark.parametrize("channel", range(4))
def test_the_reversed_microphone_of_a_real_array(data, channel):
    sound, rate = soundfile.read(data / "recordings/respeaker/a180e20_150cm.wav")
    assert not found(sound, Ears.array(SQUARE_M), rate)
    sound[:, channel] *= -1
    assert found(sound, Ears.array(SQUARE_M), rate) == {("reversed", (channel,))}


@pytest.mark.parametrize("room", ["surrey-d", "stairway-2m", "bbc"])
@pytest.mark.parametrize("place", ["+000", "-090"])
def test_polarity_on_real_heads_in_real_rooms(data, speech, room, place):
    response, rate = soundfile.read(data / "rooms" / room / f"{place}.wav")
    sound = fftconvolve(speech(0)[:, :1], resample_poly(response, RATE, rate), axes=0)
    assert not found(sound, Ears.sphere())
    assert found(sound * [1, -1], Ears.sphere()) == {("reversed", (1,))}


def test_a_live_run_outlasts_a_rubbed_ear_and_stops_when_a_channel_dies(speech):
    wiring, sound = Wiring(PAIR, RATE, labels=(4, 5)), speech(30)
    for window in (sound, sound + 1e5 * HISS[:, None] * [1, 0], sound):
        wiring.watch(window)
    with pytest.raises(InputError, match="channel 5 is dead"):
        for _ in range(3):
            wiring.watch(sound * [1, 0])


def test_a_live_run_that_begins_with_a_fault_stops_at_once(speech):
    with pytest.raises(InputError, match="dead"):
        Wiring(PAIR, RATE).watch(speech(30) * [1, 0])


@pytest.mark.parametrize(("encode", "hiss"), [(pcm, 1e-5), (np.asarray, 1e-6)])
def test_channels_that_differ_at_all_are_not_refused_as_duplicates(encode, hiss):
    own = np.random.default_rng(2).normal(0, hiss, (len(HISS), 2))
    assert found(encode(1000 * HISS[:, None] + own)) == {("alike", (0, 1))}
