"""Read a head's impulse responses from a SOFA file (AES69)."""

from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from activeloc.arrays import Floats, Integers
from activeloc.errors import InputError, require_between
from activeloc.files.paths import require_file
from activeloc.geometry import angles_deg, unit_vectors
from activeloc.hearing.measured import MeasuredHead

MOST_SAMPLES, MOST_MEASUREMENTS = 200_000_000, 100_000
WIDEST_GAP_DEG = 46
LEAD_IN_S = 0.001
ROOM_BEGINS_S = 0.004
LONGEST_S = 0.010


class Responses(NamedTuple):
    directions: Floats
    impulses: Floats
    """(directions, receivers, taps)"""
    delays_s: Floats
    sample_rate: float


def read_sofa(path: Path) -> MeasuredHead:
    """The first of two receivers is the left ear: `ReceiverPosition` is too often wrong to ask."""
    directions, impulses, delays_s, sample_rate = read_responses(path)
    _require_coverage(directions, path)
    impulses = _unit_gain(_direct_sound(impulses, sample_rate), sample_rate)
    head = MeasuredHead(directions, impulses, delays_s, sample_rate)
    if np.abs(head.positions_m).max() < 0.002:
        raise InputError(f"{path}: its responses hold no time differences between the receivers")
    if len(head.positions_m) == 2 and head.positions_m[0, 1] < 0:  # its azimuths run clockwise
        return MeasuredHead(directions * [1, -1, 1], impulses, delays_s, sample_rate)
    return head


def read_responses(path: Path) -> Responses:
    """The responses as they are stored, one for each direction."""
    require_file(path)
    try:
        with h5py.File(path) as file:
            return _responses(file)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, LookupError, ValueError, TypeError, RuntimeError, AttributeError) as error:
        raise InputError(f"{path} is not a complete SOFA file: {error}") from None


def _responses(file: h5py.File) -> Responses:
    if not (kind := _text(file, "DataType")):
        raise InputError("it is not a SOFA file: it has no DataType")
    if kind != "fir":
        raise InputError(f"it holds {kind.upper()!r} data, and only plain FIR responses can serve")
    if "harmonics" in _text(file["ReceiverPosition"], "Type"):
        raise InputError("its receivers are spherical harmonics, not microphones")
    count, receivers, _ = file["Data.IR"].shape
    require_between("the number of receivers", receivers, 2, 16)
    require_between("the number of samples", file["Data.IR"].size, 1, MOST_SAMPLES)
    require_between("the number of measurements", count, 1, MOST_MEASUREMENTS)
    sample_rate, *others = np.unique(_numbers(file, "Data.SamplingRate")).tolist()
    if others:
        raise InputError("its measurements differ in sample rate")
    require_between("the sample rate", sample_rate, 8000, 384_000)

    sources = np.broadcast_to(_sources_m(file), (count, 3))
    impulses = file["Data.IR"].astype(np.float32)[:]
    delays = np.broadcast_to(
        _numbers(file, "Data.Delay") if "Data.Delay" in file else 0.0, (count, receivers)
    )
    if not all(np.isfinite(values).all() for values in (sources, impulses, delays)):
        raise InputError("some of its numbers are not finite")
    kept = _one_per_direction(sources, usable=impulses.any(axis=2).all(axis=1))
    directions = sources[kept] / np.linalg.norm(sources[kept], axis=1, keepdims=True)
    return Responses(directions, impulses[kept], delays[kept] / sample_rate, sample_rate)


def _text(node: h5py.HLObject, attribute: str) -> str:
    """netCDF stores text as characters, or as an array of one string."""
    value = np.ravel(node.attrs.get(attribute, ""))[0]
    return (value.decode() if isinstance(value, bytes) else str(value)).strip().lower()


def _numbers(file: h5py.File, name: str) -> Floats:
    require_between(f"the size of {name}", file[name].size, 1, 16 * MOST_MEASUREMENTS)
    return np.array(file[name], float)


def _cartesian(file: h5py.File, name: str, default: Floats, typed_by: str = "") -> Floats:
    if name not in file:
        return default[None]
    values = _numbers(file, name)
    values = (values[0].T if values.ndim == 3 else values).reshape(-1, 3)  # an emitter's is turned
    described = file.get(typed_by, file[name])
    # Writers leave ListenerUp at its Cartesian default beside a spherical ListenerView.
    if (kind := _text(described, "Type")) == "cartesian" or (
        typed_by and (values == default).all()
    ):
        return values
    if kind != "spherical":
        if name == "SourcePosition" or np.abs(values).max() > 10:
            raise InputError(f"its {name} does not say whether it is cartesian or spherical")
        return values
    angles = np.degrees(values) if "rad" in _text(described, "Units") else values
    return unit_vectors(angles[:, 0], angles[:, 1]) * values[:, 2:]


def _sources_m(file: h5py.File) -> Floats:
    """Where each source is in the head's frame, whichever of the two was moved."""
    origin, ahead = np.zeros(3), np.eye(3)[0]
    source, listener = (
        _cartesian(file, "SourcePosition", ahead),
        _cartesian(file, "ListenerPosition", origin),
    )
    if (emitter := _cartesian(file, "EmitterPosition", origin)).any():  # in the source's frame
        source = source + (emitter[:, None] @ _axes(file, "Source"))[:, 0]
    return np.asarray((_axes(file, "Listener") @ (source - listener)[..., None])[..., 0])


def _axes(file: h5py.File, whose: str) -> Floats:
    """Forward, left and up as rows, for each measurement."""
    x, _, z = np.eye(3)
    forward = _cartesian(file, f"{whose}View", x)
    left = np.cross(_cartesian(file, f"{whose}Up", z, typed_by=f"{whose}View"), forward)
    axes = np.stack(np.broadcast_arrays(forward, left, np.cross(forward, left)), axis=1)
    lengths = np.linalg.norm(axes, axis=2, keepdims=True)
    if not lengths.all():
        raise InputError(f"its {whose}View and {whose}Up do not say which way it faces")
    return np.asarray(axes / lengths)


def _one_per_direction(sources_m: Floats, usable: Floats) -> Integers:
    """Of several measurements in one direction, the farthest."""
    distances_m = np.linalg.norm(sources_m, axis=1)
    order = np.argsort(-distances_m, kind="stable")
    order = order[(usable * distances_m)[order] > 0]
    directions = np.round(sources_m[order] / distances_m[order, None], 4)
    return np.sort(order[np.unique(directions, axis=0, return_index=True)[1]])


def _require_coverage(directions: Floats, path: Path) -> None:
    lateral_deg = np.sort(np.r_[-90, angles_deg(directions[:, [0, 2, 1]])[1], 90])
    widest = np.diff(lateral_deg).argmax()
    low, high = lateral_deg[widest : widest + 2]
    if high - low > WIDEST_GAP_DEG:
        raise InputError(
            f"{path} has too few directions ({len(directions)}) to describe a head: "
            f"none lies between {low:.0f} and {high:.0f} degrees to the left"
        )


def _direct_sound(impulses: Floats, sample_rate: float) -> Floats:
    """Cut off the flight time and any room. All receivers of a direction are cut alike."""
    size = np.abs(impulses).max(axis=1)
    onsets = np.argmax(size > 0.25 * size.max(axis=1, keepdims=True), axis=1)
    lead_in, room, longest = (round(s * sample_rate) for s in (LEAD_IN_S, ROOM_BEGINS_S, LONGEST_S))
    late = np.arange(size.shape[1]) > onsets[:, None] + room
    in_a_room = np.sum(size**2, where=late) > 0.02 * np.sum(size**2)
    taps = np.arange(-lead_in, min(room if in_a_room else longest, size.shape[1] + lead_in))
    fade = np.minimum(1, np.minimum(2 * (taps + lead_in), taps[::-1] + lead_in) / lead_in)
    places = onsets[:, None, None] + taps
    window = np.sin(np.pi / 2 * fade) ** 2 * (places >= 0) * (places < size.shape[1])
    cut = np.take_along_axis(impulses, places.clip(0, size.shape[1] - 1), axis=2)
    return np.asarray(cut * window.astype(np.float32))


def _unit_gain(impulses: Floats, sample_rate: float) -> Floats:
    """Scale to a mean power of 1 over all directions and the band of speech."""
    cycles = np.outer(np.arange(impulses.shape[2]), np.geomspace(200, 4000, 24)) / sample_rate
    impulses = impulses / np.abs(impulses).max()
    waves = np.exp(-2j * np.pi * cycles).astype(np.complex64).view(np.float32)
    return np.asarray(
        impulses / np.sqrt(2 * np.mean((impulses @ waves) ** 2, dtype=float), dtype=np.float32)
    )
