import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activeloc import Ears, InputError, Localizer, Motor
from activeloc.geometry import Pose, unit_vectors, wrap

RATE, BLOCK = 16_000, 512
PAIR = Ears.pair(0.15)
SQUARE = [(0.03, 0.03), (-0.03, 0.03), (-0.03, -0.03), (0.03, -0.03)]


def listen(audio, ears=PAIR, rate=RATE, size=BLOCK, localizer=None, **keywords):
    """Every estimate. Keywords that are arrays are cut with the audio."""
    localizer = localizer or Localizer(ears, rate)
    return [
        localizer.update(
            audio[start : start + size],
            **{k: v[start : start + size] if np.ndim(v) else v for k, v in keywords.items()},
        )
        for start in range(0, len(audio), size)
    ]


def heard_deg(estimates):
    return np.median([estimate.azimuth_deg for estimate in estimates if estimate.active])


def mass_near(estimate, azimuth_deg):
    return estimate.posterior[np.abs(wrap(estimate.grid_deg - azimuth_deg)) < 15].sum()


@pytest.fixture(scope="module")
def moving(speech):
    """Speech at a pair whose left ear leads by a varying angle, from the lateral angle's sine."""
    dry = speech(0, seconds=4, hiss=0)[:, 0]
    fine = np.fft.irfft(np.fft.rfft(dry), 16 * len(dry)) * 16

    def heard(sines):
        lead = np.outer(sines, [1, -1]) * 0.075 / 343 * RATE
        places = np.rint(16 * (np.arange(len(dry))[:, None] + lead)).astype(int)
        return fine.take(places, mode="wrap") + np.random.default_rng(0).normal(0, 1e-3, lead.shape)

    return heard


TIME_S = np.arange(4 * RATE) / RATE


@pytest.mark.parametrize("rate", [8_000, 11_025, 22_050, 44_100, 48_000, 96_000, 192_000])
def test_any_sample_rate(speech, rate):
    assert heard_deg(listen(speech(35, rate=rate, seconds=2), rate=rate)) == pytest.approx(
        35, abs=1
    )


@pytest.mark.parametrize("azimuth_deg", [-62.5, -20.3, 0, 7.7, 44])
def test_a_clean_voice_is_placed_between_cells_and_stays_level(speech, azimuth_deg):
    estimates = listen(speech(azimuth_deg, seconds=8), pan_deg=0.4)
    assert heard_deg(estimates[-100:]) == pytest.approx(azimuth_deg + 0.4, abs=0.4)


@pytest.mark.parametrize("count", [3, 4, 8, 16])
def test_an_array_tells_front_from_back(speech, count):
    ring = 0.05 * unit_vectors(np.arange(count) * 360 / count)[:, :2]
    localizer = Localizer(Ears.array(ring), RATE)
    estimates = listen(speech(-140, ring, seconds=2), localizer=localizer)
    assert heard_deg(estimates) == pytest.approx(-140, abs=1.5)
    assert not localizer.front_back_ambiguous
    assert Localizer(PAIR, RATE).front_back_ambiguous


def test_a_pair_stays_unsure_of_height(speech):
    estimate = [e for e in listen(speech(0, seconds=8)) if e.active][-1]
    assert estimate.elevation_deg == pytest.approx(0, abs=0.1)
    assert estimate.elevation_spread_deg > 10


def test_level_and_sample_type_do_not_matter(speech):
    audio = speech(35, seconds=2)
    expected = listen(audio)[-1].posterior
    for other in audio * 1e-5, audio * 1e4, audio.astype(float), (audio * 2**31).astype(np.int32):
        assert listen(other)[-1].posterior == pytest.approx(expected, abs=2e-3)
    assert heard_deg(listen((audio * 250 + 128).clip(0, 255).astype(np.uint8))) == pytest.approx(
        35, abs=2
    )


@given(st.lists(st.integers(0, 2 * RATE), max_size=40))
def test_the_cut_into_blocks_does_not_matter(speech, cuts):
    audio, time_s = speech(35, seconds=2), TIME_S[: 2 * RATE]
    signals = {
        "pan_deg": 20 * np.sin(3 * time_s),
        "commanded_pan_deg": 20 * np.sin(3 * time_s + 0.1),
        "tilt_deg": 5 * time_s,
        "heading_deg": 10 * time_s,
        "self_speaking": (time_s > 0.5) & (time_s < 0.6),
    }
    whole, localizer = Localizer(PAIR, RATE).update(audio, **signals), Localizer(PAIR, RATE)
    for part in np.split(np.arange(len(audio)), sorted(cuts)):
        if len(part) or len(cuts) % 2:
            estimate = localizer.update(audio[part], **{k: v[part] for k, v in signals.items()})
    assert estimate.posterior == pytest.approx(whole.posterior, abs=1e-4)
    assert (estimate.time_s, estimate.active) == (2, whole.active)


def test_a_still_head_keeps_front_and_back(speech):
    estimate = [e for e in listen(speech(150), pan_deg=10.3) if e.active][-1]
    assert mass_near(estimate, 40) == pytest.approx(0.5, abs=0.1)
    assert mass_near(estimate, 160) == pytest.approx(0.5, abs=0.1)
    assert estimate.spread_deg > 100
    assert len(estimate.talkers) == 1


@pytest.mark.parametrize("azimuth_deg", [30, 150])
@pytest.mark.parametrize("keyword", ["pan_deg", "heading_deg"])
def test_a_turn_settles_front_and_back(moving, azimuth_deg, keyword):
    turn_deg = np.interp(TIME_S, [1, 2], [0, 40])
    estimates = listen(moving(np.sin(np.radians(azimuth_deg - turn_deg))), **{keyword: turn_deg})
    estimate = [e for e in estimates if e.active][-1]
    expected_deg = azimuth_deg - 40 * (keyword == "heading_deg")
    assert estimate.azimuth_deg == pytest.approx(expected_deg, abs=3)
    assert mass_near(estimate, expected_deg) > 4 * mass_near(
        estimate, expected_deg + 260 - 2 * azimuth_deg
    )
    assert {talker.id for e in estimates for talker in e.talkers} == {1}
    assert estimate.talkers[0].azimuth_deg == pytest.approx(expected_deg, abs=5)


def test_commands_alone_give_the_pose(moving):
    pan_deg = np.interp(TIME_S, [1.1, 1.6], [0, 30])
    localizer = Localizer(PAIR, RATE, motor=Motor(delay_s=0.1, speed_deg_s=60))
    audio = moving(np.sin(np.radians(-160 - pan_deg)))
    estimates = listen(audio, localizer=localizer, commanded_pan_deg=30.0 * (TIME_S >= 1))
    assert [e.pan_deg for e in estimates] == pytest.approx(pan_deg[BLOCK - 1 :: BLOCK], abs=0.3)
    assert heard_deg(estimates[-50:]) == pytest.approx(-160, abs=2)


def test_a_walker_is_followed(moving):
    azimuth_deg = -50 + 25 * TIME_S
    estimates = listen(moving(np.sin(np.radians(azimuth_deg))))
    errors = [
        e.azimuth_deg - a
        for e, a in zip(estimates, azimuth_deg[511::BLOCK], strict=True)
        if e.active
    ]
    assert np.median(np.abs(errors)) < 3


def test_someone_who_strolls_stays_one_talker(moving):
    estimates = listen(moving(np.sin(np.radians(-50 + 12 * TIME_S))))
    assert {talker.id for e in estimates for talker in e.talkers} == {1}


def test_tilt_does_not_bias_an_arrays_azimuth(speech):
    tilted = np.pad(SQUARE, ((0, 0), (0, 1))) @ Pose(0, 30).axes().T
    estimates = listen(speech(50, tilted[:, :2]), Ears.array(SQUARE), tilt_deg=30)
    assert heard_deg(estimates) == pytest.approx(50, abs=1.5)


def test_two_talkers_keep_their_names_through_pauses(speech):
    first, second = speech(40), np.roll(speech(-30), RATE, axis=0)
    estimates = listen(np.concatenate([first, second, first]))
    places = {t.id: round(t.azimuth_deg, -1) for e in estimates for t in e.talkers}
    assert places == {1: 40, 2: -30}
    together = listen(first + second)[-1].talkers
    assert sorted(round(t.azimuth_deg, -1) for t in together) == [-30, 40]


def test_a_mirror_image_is_not_taken_for_whoever_sat_there(moving):
    localizer, turn_deg = Localizer(PAIR, RATE), np.interp(TIME_S, [0.2, 0.7], [0, 40])
    listen(moving(np.sin(np.radians(150 - turn_deg))), localizer=localizer, pan_deg=turn_deg)
    turn_deg = np.interp(TIME_S, [0, 0.8], [-60, -30])  # ends with the old seat right behind
    audio = moving(np.sin(np.radians(-30 - turn_deg)))
    estimates = listen(audio, localizer=localizer, pan_deg=turn_deg)
    assert {round(one.azimuth_deg, -1) for e in estimates[50:] for one in e.talkers} == {-30}


@pytest.mark.parametrize("talker_deg", [-40, 0])
def test_a_voice_is_found_beside_a_fan_and_from_its_very_direction(speech, talker_deg):
    fan = np.random.default_rng(1).normal(0, 0.02, (6 * RATE, 1))  # straight ahead
    estimates = listen(fan + np.pad(speech(talker_deg, seconds=2), ((4 * RATE, 0), (0, 0))))
    assert not any(estimate.active for estimate in estimates[:125])
    assert estimates[160].azimuth_deg == pytest.approx(talker_deg, abs=3)
    assert mass_near(estimates[160], talker_deg) > 0.3


def test_the_belief_fades_in_silence(speech):
    hiss = np.random.default_rng(0).normal(0, 1e-3, (15 * RATE, 2))
    for silence in hiss, 0 * hiss:
        estimates = listen(np.concatenate([speech(35, seconds=2), silence]))
        assert not any(estimate.active or estimate.talkers for estimate in estimates[120:])
        assert mass_near(estimates[-1], 35) < 0.15


def test_the_robots_own_voice_is_not_followed(speech):
    estimates = listen(speech(35), self_speaking=True)
    assert not any(estimate.active for estimate in estimates)
    assert np.ptp(estimates[-1].posterior) < 1e-6


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e9, 1e38])
def test_one_bad_block_poisons_nothing(speech, bad):
    audio = speech(35).astype(float)
    audio[8000:8300, 0] = bad
    estimates = listen(audio)
    assert all(estimate.posterior.sum() == pytest.approx(1) for estimate in estimates)
    assert heard_deg(estimates[-40:]) == pytest.approx(35, abs=1)


def test_a_jump_of_the_clock_is_lost_audio(speech):
    audio, localizer = speech(35, seconds=2), Localizer(PAIR, RATE)
    assert mass_near(localizer.update(audio, time_s=1.7e9), 35) > 0.3
    later = localizer.update(audio[:0], time_s=1.7e9 + 60)
    assert (later.time_s, later.active, later.talkers) == (1.7e9 + 60, False, ())
    assert mass_near(later, 35) < 0.1
    with pytest.raises(InputError, match="backwards"):
        localizer.update(audio, time_s=1.7e9)


def test_a_jittery_clock_loses_nothing(speech):
    audio = speech(35, seconds=2)
    jitter_s = np.repeat(np.random.default_rng(0).uniform(0, 0.03, 63), BLOCK)[: len(audio)]
    late = listen(audio[:-256], time_s=(TIME_S[: len(audio)] + jitter_s)[:-256])[-1]
    assert late.posterior == pytest.approx(listen(audio[:-256])[-1].posterior)


def test_reset_forgets(speech):
    audio, localizer = speech(35, seconds=2), Localizer(PAIR, RATE)
    localizer.update(speech(-50, seconds=2))
    localizer.reset()
    assert localizer.update(audio).posterior == pytest.approx(listen(audio)[-1].posterior)


def test_an_estimate_cannot_be_changed(speech):
    estimate = listen(speech(35, seconds=1))[-1]
    with pytest.raises(dataclasses.FrozenInstanceError):
        estimate.active = False
    assert not estimate.posterior.flags.writeable
    assert not estimate.grid_deg.flags.writeable


def test_a_prior_decides_between_mirror_images_but_deafens_nowhere(speech):
    behind = Localizer(PAIR, RATE, prior=[1, 1, 0, 0, 0, 0, 0, 1])
    assert heard_deg(listen(speech(30), localizer=behind)) == pytest.approx(150, abs=2)
    behind = Localizer(Ears.array(SQUARE), RATE, prior=[1, 1, 0, 0, 0, 0, 0, 1])
    assert heard_deg(listen(speech(0, SQUARE), localizer=behind)) == pytest.approx(0, abs=2)


@pytest.mark.parametrize(
    ("block", "keywords", "cause"),
    [
        (np.zeros(512), {}, "shape"),
        (np.zeros((2, 512)), {}, "shape"),
        (np.zeros((512, 2), complex), {}, "PCM"),
        (np.zeros((512, 2)), {"pan_deg": np.nan}, "pan_deg must be a finite"),
        (np.zeros((512, 2)), {"pan_deg": "left"}, "pan_deg"),
        (np.zeros((512, 2)), {"tilt_deg": [1, 2]}, "tilt_deg must be one value"),
    ],
)
def test_a_bad_call_is_refused_and_changes_nothing(block, keywords, cause):
    localizer = Localizer(PAIR, RATE)
    with pytest.raises(InputError, match=cause):
        localizer.update(block, **keywords)
    assert localizer.update(np.zeros((160, 2))).time_s == 0.01


@pytest.mark.parametrize(
    "settings",
    [
        {"sample_rate": 16},
        {"listen_for": "music"},
        {"cues": "itd"},
        {"prior": "front"},
        {"prior": [0, 0]},
    ],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Localizer(PAIR, **{"sample_rate": RATE} | settings)
