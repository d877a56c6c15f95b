"""SOFA files of a rigid sphere, whose response is known everywhere, and of real heads."""

import h5py
import numpy as np
import pytest

from activeloc import Ears, InputError
from activeloc.geometry import angles_deg, unit_vectors

RATE = 16_000
HZ = np.linspace(200, 6000, 60)
SPHERE = Ears.sphere().model
RING = unit_vectors(np.arange(0, 360, 5))
GLOBE = unit_vectors(*np.meshgrid(np.arange(0, 360, 6), np.arange(-42, 90, 6))).reshape(-1, 3)
ANYWHERE = unit_vectors(np.arange(80) * 47.3, np.linspace(-40, 88, 80))


def impulses(directions, model=SPHERE):
    hz = np.fft.rfftfreq(256, 1 / RATE)
    band = np.cos(np.pi * hz / RATE) * np.exp(-2j * np.pi * hz * 0.004)
    return 0.01 * np.fft.irfft(model.response(directions, hz) * band)


def write(path, directions, responses=None, cartesian=False, **fields):
    spherical = np.column_stack([*angles_deg(directions), np.ones(len(directions))])
    fields = {
        "Data.IR": impulses(directions) if responses is None else responses,
        "Data.SamplingRate": [RATE],
        "SourcePosition": directions if cartesian else spherical,
        "ReceiverPosition": [[0, -0.09, 0], [0, 0.09, 0]],
    } | fields
    with h5py.File(path / "head.sofa", "w") as file:
        file.attrs["DataType"] = "FIR"
        file.update(fields)
        file["SourcePosition"].attrs["Type"] = "cartesian" if cartesian else "spherical"
    return Ears.from_sofa(path / "head.sofa").model


def misfit(model, directions=ANYWHERE, truth=SPHERE):
    """The mean error of the interaural cues, in radians and nepers."""
    ratio = model.response(directions, HZ) / truth.response(directions, HZ)
    return np.abs(np.log(ratio[:, 1:] / ratio[:, :1])).mean()


@pytest.mark.parametrize(
    "directions",
    [GLOBE, GLOBE[GLOBE[:, 0] > -0.01], GLOBE[GLOBE[:, 2] > -0.01], RING, RING[RING[:, 0] > -0.01]],
    ids=["globe", "front", "top", "ring", "frontal ring"],
)
def test_exact_where_measured_and_close_elsewhere(directions, tmp_path):
    head = write(tmp_path, directions)
    assert misfit(head, directions) < 0.005
    assert misfit(head) < 0.04
    assert head.positions_m[0] == pytest.approx([0, 0.0875, 0], abs=0.012)


def test_the_unmeasured_floor_keeps_its_time_differences(tmp_path):
    below = write(tmp_path, GLOBE).response(unit_vectors([90], -65), np.array([700.0]))
    truth = SPHERE.response(unit_vectors([90], -65), np.array([700.0]))
    assert np.angle(below[0, 0] / below[0, 1]) == pytest.approx(
        np.angle(truth[0, 0] / truth[0, 1]), rel=0.15
    )


def test_a_mirrored_file(tmp_path):
    assert misfit(write(tmp_path, RING * [1, -1, 1], impulses(RING))) < 0.04


def test_delays_kept_apart_and_cartesian_positions(tmp_path):
    delays = np.random.default_rng(0).integers(0, 20, (len(RING), 2))
    early = np.take_along_axis(impulses(RING), (np.arange(256) + delays[..., None]) % 256, axis=2)
    assert misfit(write(tmp_path, RING * 2, early, cartesian=True, **{"Data.Delay": delays})) < 0.04


def test_a_head_that_turned_before_one_loudspeaker(tmp_path):
    ahead = np.tile([3.0, 1, 0], (len(RING), 1))
    turning = {"ListenerView": RING * [1, -1, 1], "ListenerPosition": [[1, 1, 0]]}
    assert misfit(write(tmp_path, ahead, impulses(RING), cartesian=True, **turning)) < 0.04


def retyped(folder, **types):
    with h5py.File(folder / "head.sofa", "r+") as file:
        for name, kind in types.items():
            file[name].attrs["Type"] = kind
    return Ears.from_sofa(folder / "head.sofa").model


def test_coordinates_are_read_by_their_type_or_refused(tmp_path):
    write(tmp_path, RING)
    assert misfit(retyped(tmp_path, SourcePosition=["Spherical "])) < 0.04
    with pytest.raises(InputError, match="cartesian or spherical"):
        retyped(tmp_path, SourcePosition="")


def test_a_spherical_view_beside_the_default_up(tmp_path):
    views = np.column_stack([-np.arange(0, 360, 5), np.zeros(72), np.ones(72)])
    with pytest.raises(InputError, match="ListenerView does not say"):
        write(tmp_path, RING[[0] * 72], impulses(RING), ListenerView=views, ListenerUp=[[0, 0, 1]])
    assert misfit(retyped(tmp_path, ListenerView="spherical")) < 0.04


def test_mixed_sample_rates_are_refused(tmp_path):
    with pytest.raises(InputError, match="differ in sample rate"):
        write(tmp_path, RING, **{"Data.SamplingRate": [RATE, 48_000] * 36})


def test_a_room_is_cut_off(tmp_path):
    tail = np.random.default_rng(0).normal(0, 3e-4, (len(RING), 2, 4000))
    room = np.concatenate([impulses(RING)[..., :140], tail], axis=2)
    assert misfit(write(tmp_path, RING, room)) < 0.04


def test_an_array(tmp_path):
    array = Ears.array([[0.05, 0, 0], [-0.05, 0.04, 0], [0, -0.04, 0.03]]).model
    assert misfit(write(tmp_path, GLOBE, impulses(GLOBE, array)), truth=array) < 0.01


def test_responses_are_short_and_near_unit_gain_at_any_rate(tmp_path):
    spectra = write(tmp_path, RING).response(ANYWHERE, np.fft.rfftfreq(1024, 1 / 48_000))
    energy = np.roll(np.fft.irfft(spectra), 48, axis=2) ** 2
    assert energy[..., :144].sum() > 0.99 * energy.sum()
    assert np.abs(spectra[..., 10:40]).mean() == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(
    ("directions", "responses", "message"),
    [
        (RING[:19], None, "too few directions"),
        (RING, impulses(RING)[:, :1], "receivers"),
        (RING, impulses(RING)[:, [0, 0]], "no time differences"),
        (RING, impulses(RING) * np.nan, "not finite"),
        (RING, impulses(RING) * 0, "too few directions"),
        (RING, impulses(RING)[1:], "not a complete SOFA file"),
    ],
)
def test_files_that_cannot_serve(directions, responses, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write(tmp_path, directions, responses)


def test_real_files(data):
    refused = {"testfile": "FIR-E", "AIR_room5_stairway_2m_az45_binaural_head": "too few"}
    paths = sorted(data.glob("**/*.sofa"))
    assert len(paths) >= 10
    for path in paths:
        if path.stem in refused:
            with pytest.raises(InputError, match=refused[path.stem]):
                Ears.from_sofa(path)
            continue
        hz = np.array([500.0, 4000])
        left, right = Ears.from_sofa(path).model.response(unit_vectors([45]), hz)[0]
        assert 350e-6 < np.angle(left / right)[0] / (2 * np.pi * 500) < 700e-6, path
        assert abs(left[1]) > 1.5 * abs(right[1]), path


@pytest.mark.parametrize("measurements", [1, len(RING)])
def test_an_emitter_is_placed_in_its_sources_frame(tmp_path, measurements):
    """Each loudspeaker faces the head, and sounds from half a metre to its own left."""
    cabinets = RING - 0.5 * np.cross([0, 0, 1], -RING)
    emitter = np.tile([[[0], [0.5], [0]]], measurements)
    head = write(
        tmp_path, cabinets, impulses(RING), True, SourceView=-RING, EmitterPosition=emitter
    )
    assert misfit(head, RING) < 0.005
