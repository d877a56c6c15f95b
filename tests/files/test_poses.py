import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activeloc.errors import InputError
from activeloc.files.poses import PoseLog
from activeloc.geometry import wrap

ROWS = [(0, -10.5, 5), (0.4, 9.5, 5), (0.5, 14.5, 5), (1.5, 64.5, 5), (2, 89.5, 5)]
"""An even turn of 50 degrees a second, logged unevenly."""


def text(head="time_s,pan_deg,tilt_deg", row=lambda t, pan, tilt: f"{t},{pan},{tilt}"):
    return "\n".join([head, *(row(*values) for values in ROWS)]) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(content, duration_s=2, start_s=None):
        path = tmp_path / "pose.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return PoseLog(path, duration_s, start_s)

    return read


FORMS = {
    "clean": text(),
    "windows": "\ufeff" + text().replace("\n", "\r\n"),
    "old mac, no last line end": text().replace("\n", "\r").strip(),
    "decimal commas": text().replace(",", ";").replace(".", ","),
    "quoted decimal commas": text(row=lambda *v: ",".join(f'"{x}"' for x in v).replace(".", ",")),
    "a title in cp1252": ("Kopfdrehung für Jörg\n" + text()).encode("cp1252"),
    "tabs": text().replace(",", "\t"),
    "aligned": text().replace(",", "   "),
    "spaces after commas": text().replace(",", ", "),
    "savetxt": "# " + text(row=lambda *v: ",".join(f"{x:.8e}" for x in v)),
    "titles": "sep=,\nTime of day, pan test\n,,\n\n" + text().replace("\n", ",\n\n,,\n"),
    "headings": text("Time (s),PAN [deg],Tilt (°)"),
    "camel case": text("timeS,panDeg,tiltDeg"),
    "units row": text("time,pan,tilt\ns,deg,deg"),
    "other units": text(
        "time_ms,pan_rad,tilt_deg", lambda t, pan, tilt: f"{t * 1000},{np.radians(pan)},{tilt}"
    ),
    "order and extras": text("note,tilt_deg,pan_deg,time_s", lambda t, p, i: f'"a, b",{i},{p},{t}'),
    "typeset minus": text().replace("-", "\u2212"),
    "0 to 360": text(row=lambda t, pan, tilt: f"{t},{pan % 360},{tilt}"),
    "missed readings": text().replace("14.5", "").replace("64.5", "NaN"),
    "repeated time": text().replace("0.5,14.5,5\n", "0.5,14.5,5\n" * 2),
    "epoch": text(row=lambda t, pan, tilt: f"{1.7e9 + t},{pan},{tilt}"),
    "clock": text(row=lambda t, pan, tilt: f"14:05:{t + 7:06.3f},{pan},{tilt}"),
    "iso": text(
        "timestamp,pan_deg,tilt_deg", lambda t, p, i: f"2026-03-01T14:05:{t:06.3f}Z,{p},{i}"
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_logs_as_people_bring_them(read, form):
    poses = read(FORMS[form])
    for time_s in np.linspace(0, 2, 11):
        assert poses.read(time_s).measured == pytest.approx((50 * time_s - 10.5, 5), abs=1e-4)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("time_s,pan_deg\n", "no rows"),
        ("0,1\n2,3\n", "headings"),
        (text("time_s,yaw_deg,tilt_deg"), "pan_deg"),
        (text("time,pan,tilt"), "unit"),
        (text("time_s,pan_deg,tilt"), "'tilt' to tilt_deg"),
        (text("time_s,pan_deg,tilt_ticks").replace(",", " "), "'tilt_ticks' to tilt_deg"),
        (text("time_s,pan_deg,Pan_Deg"), "two columns"),
        (text().replace("1.5,", "0.45,"), "line 5: time runs backwards"),
        (text().replace("14.5", "l4.5"), "line 4: 'l4.5' is not a number"),
        (text().replace("14.5", "inf"), "finite"),
        (text().replace(".", ","), "Decimal commas"),
        (text().replace("14.5", '"1,450"'), "mixes"),
        (text().replace(",5\n", ",120\n"), "between -90 and 90"),
        ("time_s,pan_deg\n0,0\n0.5,5\n1,10\n", "covers 0 to 1 s"),
        ("time_s,pan_deg\n1,0\n1.5,5\n2,10\n", "covers 1 to 2 s"),
        ("time_s,pan_deg\n0,0\n1000,5\n2000,10\n", "seconds"),
        ("time_s,pan_deg\n1700000000,0\n1700000060,5\n", "--pose-start"),
        ("time_s,pan_deg\n0,-100\n2,100\n", "either way"),
        ("time_s,pan_deg\n0,2048\n2,2100\n", "servo's own count"),
        (text().encode("utf-16"), "UTF-8"),
        ("x" * 100_000, "too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_longer_log_is_placed_by_its_start(read):
    poses = read("time_s,pan_deg\n1700000000,0\n1700000060,60\n", start_s=1700000020)
    assert poses.read(1).measured.pan_deg == pytest.approx(21)


def test_commands_hold_until_the_next(read):
    poses = read("time_s,commanded_pan_deg\n0,0\n1,90\n2,90\n")
    assert poses.read(0.9)[:2] == (None, (0, 0))
    assert poses.read(1.0).commanded.pan_deg == 90


@given(first_deg=st.floats(-180, 180), speed_deg_s=st.floats(-700, 700))
def test_wrapped_angles_are_followed_through_the_wrap(tmp_path_factory, first_deg, speed_deg_s):
    path = tmp_path_factory.getbasetemp() / "wrapped.csv"
    times_s = np.arange(21) / 10
    rows = np.column_stack([times_s, wrap(first_deg + speed_deg_s * times_s)])
    np.savetxt(path, rows, header="time_s pan_deg")
    between_s = times_s[:-1] + 0.05
    poses = PoseLog(path, 2)
    read_deg = [poses.read(time_s).measured.pan_deg for time_s in between_s]
    error_deg = read_deg - (first_deg + speed_deg_s * between_s)
    assert np.abs(wrap(error_deg)).max() < 1e-6


@pytest.mark.parametrize(
    ("logged_deg", "meant_deg"),
    [((350, 10, 340), (-10, 10, -20)), ((-150, 150, -150),) * 2, ((0, 170, 200),) * 2],
)
def test_commands_wrap_only_where_they_count_from_0_to_360(read, logged_deg, meant_deg):
    poses = read("time_s,commanded_pan_deg\n0,{}\n1,{}\n2,{}".format(*logged_deg))
    assert tuple(poses.read(time_s).commanded.pan_deg for time_s in range(3)) == meant_deg


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_a_log_past_the_limit_is_refused_before_it_is_parsed(read, end):
    with pytest.raises(InputError, match="5,000,000 lines"):
        read(f"time_s,pan_deg{end}" + f"x{end}" * 5_000_000)
