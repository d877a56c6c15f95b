"""Each kind of head, through its maker's library, against an emulator."""

import struct
import sys
import time

import numpy as np
import pytest

from activeloc.errors import DeviceError, InputError
from activeloc.geometry import Pose
from activeloc.hardware.robot import open_rig
from activeloc.settings.models import validate
from activeloc.settings.rig import Rig
from tests.hardware.sense_emulators import until

BUSES, BOARDS = ["dynamixel", "feetech"], ["maestro", "pca9685"]
every_kind = pytest.mark.parametrize("kind", BUSES + BOARDS)
every_bus = pytest.mark.parametrize("kind", BUSES)
every_board = pytest.mark.parametrize("kind", BOARDS)


def state(head):
    return head.read(time.monotonic())


def reaches(shaft, angle_deg):
    until(lambda: abs(shaft.angle_deg - angle_deg) < 0.3)


def fault_of(head):
    with pytest.raises(DeviceError) as fault:
        until(lambda: not state(head))
    head.close()
    return str(fault.value)


def goals_deg(shaft):
    return np.array([goal for _, goal in shaft.goals])


@every_kind
def test_it_turns_to_its_limits_and_no_further_or_faster(bench, kind):
    servos = bench(kind)
    head = servos.open(speed_deg_s=100)
    start_s = time.monotonic()
    head.move(Pose(170, -80), 0)
    reaches(servos.pan, 45)
    reaches(servos.tilt, -20)
    assert all(goal <= max(t - start_s, 0) * 100 + 2.5 for t, goal in servos.pan.goals)
    assert goals_deg(servos.pan).max() < 45.3
    assert until(lambda: state(head).commanded == pytest.approx((45, -20)))
    if kind in BUSES:
        assert until(lambda: state(head).measured == pytest.approx((45, -20), abs=0.1))
        assert 100 <= servos.get(1, servos.SPEED) * servos.SPEED_UNIT_DEG_S < 130
    else:
        assert state(head).measured is None


@every_kind
def test_zero_scale_and_direction_of_a_lone_pan_servo(bench, kind):
    servos = bench(kind, pan_deg=10)
    head = servos.open(pan={"id": 1, "zero_deg": 10, "scale": 2, "reversed": True}, tilt=None)
    head.move(Pose(30, 15), 0)
    reaches(servos.pan, -5)
    assert until(lambda: state(head).commanded == pytest.approx((30, 0)))
    assert not servos.tilt.goals


@every_bus
def test_torque_does_not_snap_the_head_to_an_old_goal(bench, kind):
    servos = bench(kind, pan_deg=33, tilt_deg=-50)
    servos.turned_by_hand = -1
    servos.open()
    until(lambda: len(servos.tilt.goals) > 5)
    assert servos.pan.powered
    assert goals_deg(servos.pan) == pytest.approx(33, abs=0.1)
    assert servos.tilt.angle_deg == pytest.approx(-50, abs=0.1)


@every_board
@pytest.mark.parametrize("power_cut", [False, True])
def test_a_head_with_no_encoders_starts_where_it_was_left(bench, kind, power_cut, tmp_path):
    servos, pose_file = bench(kind), tmp_path / "rig.pose" if power_cut else None
    head = servos.open(pose_file=pose_file)
    head.move(Pose(25, 0), 0)
    reaches(servos.pan, 25)
    if power_cut:
        until(lambda: pose_file.exists() and pose_file.read_text().startswith("25"))
    head.close()
    if power_cut:
        servos.power_cycle()
    servos.pan.goals.clear()
    assert state(servos.open(pose_file=pose_file)).commanded.pan_deg == pytest.approx(25, abs=0.6)
    until(lambda: servos.pan.goals)
    assert goals_deg(servos.pan) == pytest.approx(25, abs=0.6)


@every_kind
@pytest.mark.parametrize("on_exit", [None, "release"])
def test_closing_in_mid_turn_brakes_and_holds_unless_told_to_let_go(bench, kind, on_exit):
    servos = bench(kind)
    head = servos.open(speed_deg_s=10, on_exit=on_exit)
    head.move(Pose(45, 0), 0)
    until(lambda: servos.pan.angle_deg > 1)
    head.close()
    until(lambda: servos.tilt.powered == (on_exit is None))
    assert servos.pan.goal_deg < 30


def test_an_exception_in_mid_turn_leaves_the_head_holding(bench, sound_server):
    sound_server()
    servos = bench("feetech")
    head = {"kind": "feetech", "port": servos.port, "pan": {"id": 1}, "speed_deg_s": 10}
    rig = validate(Rig, {"ears": "pair:0.1", "microphone": "fakemic", "head": head})
    with pytest.raises(KeyError), open_rig(rig) as robot:
        robot.head.move(Pose(45, 0), 0)
        until(lambda: servos.pan.angle_deg > 1)
        raise KeyError
    assert servos.pan.powered and servos.pan.goal_deg < 30
    assert robot.microphone.read() is None
    servos.open()  # the port is free again


@every_bus
def test_a_failed_late_or_corrupt_read_is_never_a_position(bench, kind):
    servos = bench(kind, pan_deg=40, tilt_deg=10)
    head = servos.open()
    replies = []

    def garble(reply):
        replies.append(reply)
        shorter = min(replies, key=len)
        faults = {5: b"", 12: reply[:-3] + b"\x55" + reply[-2:], 20: shorter, 27: reply[:-2]}
        return faults.get(len(replies) % 31, reply)

    servos.garble = garble
    seen = set()
    until(lambda: seen.add(state(head).measured) or len(replies) > 70)
    assert list(seen - {None}) == [pytest.approx((40, 10), abs=0.1)]


@every_bus
@pytest.mark.parametrize(("bits", "cause"), [(32, "overload"), (4, "overheating"), (0, "torque")])
def test_a_limp_servo_is_reported_and_the_other_holds(bench, kind, bits, cause):
    servos = bench(kind)
    head = servos.open(on_exit="release")
    servos.fail(1, bits)
    assert cause in fault_of(head)
    assert servos.tilt.powered


@every_bus
def test_a_blocked_head_stops_pushing(bench, kind):
    servos = bench(kind)
    servos.pan.stops_deg = (-180, 12)
    head = servos.open()
    head.move(Pose(45, 0), 0)
    assert "pan is at 12 deg" in fault_of(head)
    until(lambda: abs(servos.pan.goal_deg - 12) < 0.2)


def test_a_slow_servo_is_not_taken_for_a_blocked_one(bench):
    servos = bench("feetech")
    servos.pan.speed_deg_s = 30
    head = servos.open()
    head.move(Pose(45, 0), 0)
    reaches(servos.pan, 45)
    assert state(head).commanded.pan_deg == pytest.approx(45)


@every_kind
def test_an_unplugged_head_is_reported(bench, kind):
    servos = bench(kind)
    head = servos.open()
    servos.close()
    assert "the head was stopped" in fault_of(head)


@pytest.mark.parametrize("kind", [*BUSES, "maestro"])
def test_servos_that_fall_silent_are_reported(bench, kind):
    servos = bench(kind)
    head = servos.open()
    servos.garble = lambda reply: b""
    assert "stopped answering" in fault_of(head)


def test_a_head_brakes_while_its_servos_do_not_answer(bench, monkeypatch):
    monkeypatch.setattr("activeloc.hardware.head.LOST_S", 60)
    servos = bench("feetech")
    head = servos.open(speed_deg_s=20)
    lost = []
    servos.garble = lambda reply: lost.append(reply) or b""
    head.move(Pose(45, 0), 0)
    until(lambda: len(lost) > 12)
    assert servos.pan.goal_deg < 6
    servos.garble = lambda reply: reply
    until(lambda: servos.pan.angle_deg > 10)


def test_a_dynamixel_that_would_power_itself_is_refused(bench):
    servos = bench("dynamixel")
    servos.tables[1][10] = 0x08
    with pytest.raises(DeviceError, match="Torque On by Goal Update"):
        servos.open()


def test_a_width_that_no_servo_takes_is_not_repeated(bench):
    servos = bench("pca9685")
    servos.registers[10:14] = struct.pack("<HH", 0, 3000)  # the channel last dimmed a lamp
    servos.open()
    assert goals_deg(servos.pan) == pytest.approx(0, abs=0.6)


@every_board
def test_a_board_that_has_reset_is_reported(bench, kind):
    servos = bench(kind)
    head = servos.open()
    with pytest.raises(DeviceError, match="supply"):
        until(lambda: servos.power_cycle() or not state(head))


def test_a_maestro_that_clips_the_pulse_is_reported(bench):
    head = bench("maestro").open(pan={"id": 1, "limits_deg": [-80, 80]})
    head.move(Pose(60, 0), 0)
    assert "widen the range" in fault_of(head)


def test_a_maestro_in_the_wrong_mode_is_told_the_right_one(bench):
    servos = bench("maestro")
    servos.garble = lambda reply: b""
    with pytest.raises(DeviceError, match="USB Dual Port"):
        servos.open()


@every_bus
def test_no_answer_brings_a_scan_of_rates_and_ids(bench, kind, monkeypatch):
    monkeypatch.setattr("activeloc.hardware.bus_servos.USUAL_IDS", range(1, 3))
    monkeypatch.setattr("activeloc.hardware.buses.SCAN_REPLY_MS", 150)
    servos = bench(kind)
    with pytest.raises(DeviceError, match=f"servo 7 .* 115200 .* id 1, 2 at {servos.baud_rate}"):
        servos.open(baud_rate=115_200, pan={"id": 7})
    assert not servos.pan.powered


@every_bus
def test_a_servo_set_up_as_a_wheel_is_not_powered(bench, kind):
    servos = bench(kind)
    servos.tables[2][servos.MODE] = 1
    with pytest.raises(DeviceError, match="position"):
        servos.open()
    assert not servos.pan.powered and not servos.tilt.powered


@every_bus
def test_limits_past_the_servos_own_are_refused(bench, kind):
    servos = bench(kind)
    struct.pack_into(servos.WORD, servos.tables[1], servos.HIGHEST, 2048 + 256)
    with pytest.raises(InputError, match=r"-180.0 to 22.5"):
        servos.open()


@pytest.mark.parametrize("kind", [*BUSES, "maestro"])
def test_a_missing_or_busy_port_is_explained(bench, kind, tmp_path):
    servos = bench(kind)
    with pytest.raises(DeviceError, match="serial ports found"):
        servos.open(port=str(tmp_path / "ttyUSB9"))
    head = servos.open()
    with pytest.raises(DeviceError, match="another program"):
        servos.open(baud_rate=9600)
    head.move(Pose(10, 0), 0)
    reaches(servos.pan, 10)  # the first is not disturbed


@pytest.mark.parametrize(
    ("kind", "module"),
    [("dynamixel", "dynamixel_sdk"), ("feetech", "scservo_sdk"), ("pca9685", "adafruit_pca9685")],
)
def test_a_missing_extra_is_named(bench, kind, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DeviceError, match=rf"pip install 'activeloc\[{kind}\]'"):
        bench(kind).open()


def test_a_pca9685_at_another_address_is_explained(bench):
    with pytest.raises(DeviceError, match="i2cdetect"):
        bench("pca9685").open(i2c_address=0x41)


def test_a_reading_is_dated_to_the_moment_asked_for(bench):
    servos = bench("feetech")
    head = servos.open()
    until(lambda: len(servos.pan.goals) > 5)
    before_s = time.monotonic()
    until(lambda: time.monotonic() > before_s + 0.02)
    head.move(Pose(45, 0), 0)
    reaches(servos.pan, 45)
    assert head.read(before_s).commanded == (0, 0)
    assert head.read(before_s).measured in (None, (0, 0))


OWN_HEAD = """
import time

class Neck:
    has_encoders = True

    def __init__(self, trouble=None):
        self.angles_deg, self.trouble = [5.0, 0.0], trouble

    def read(self):
        return [float("nan")] * 2 if self.trouble == "nan" else self.angles_deg

    def move(self, angles_deg):
        assert abs(angles_deg[0] - self.angles_deg[0]) < 8 and self.trouble != "raises"
        time.sleep(60 if self.trouble == "hangs" else 0)
        self.angles_deg = angles_deg

    def close(self, release):
        pass

class Stump:
    pass
"""


@pytest.fixture
def own_head(bench, tmp_path):
    (tmp_path / "neck.py").write_text(OWN_HEAD)
    open_ = bench("pca9685").open
    return lambda name="Neck", **options: open_(
        kind="python", python_class=f"{tmp_path}/neck.py:{name}", options=options
    )


def test_the_users_own_class_gets_the_same_limits(own_head):
    head = own_head()
    head.move(Pose(120, 5), 0)
    assert until(lambda: state(head).measured == pytest.approx((45, 5), abs=0.01))


def test_faults_of_the_users_own_class_are_named(own_head, monkeypatch):
    with pytest.raises(InputError, match="no class Nek"):
        own_head("Nek")
    with pytest.raises(InputError, match="lacks has_encoders, read, move, close"):
        own_head("Stump")
    with pytest.raises(DeviceError, match="colour"):
        own_head(colour="red")
    with pytest.raises(DeviceError, match="cannot be read"):
        own_head(trouble="nan")
    assert "AssertionError" in fault_of(own_head(trouble="raises"))
    monkeypatch.setattr("activeloc.hardware.head.HUNG_S", 0.1)
    assert "hung" in fault_of(own_head(trouble="hangs"))
