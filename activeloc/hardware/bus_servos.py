"""A head of Dynamixel or Feetech servos."""

from collections.abc import Sequence
from itertools import cycle

from activeloc.errors import DeviceError
from activeloc.hardware.buses import BUSES, DEG_PER_STEP, STEPS, TRIES, Found
from activeloc.hardware.motors import require_travel
from activeloc.settings.rig import HeadSettings

CENTRE = STEPS // 2
USUAL_IDS = range(21)
READS_PER_TORQUE_CHECK = 10
# The servos' own limits only back up the driver's, and leave them room to follow it closely.
SPEED_MARGIN = 1.25
ACCELERATION_MARGIN = 4


class BusServos:
    has_encoders = True

    def __init__(self, head: HeadSettings) -> None:
        self._ids = [axis.id or 0 for axis in head.axes.values()]
        self._countdown = cycle(range(READS_PER_TORQUE_CHECK))
        self._bus = BUSES[head.kind](str(head.port), head.baud_rate)
        try:
            self._require_answers()
            standing = [self._prepare(head, name) for name in head.axes]
            for servo, position in zip(self._ids, standing, strict=True):
                self._bus.write(servo, self._bus.GOAL, position)  # or torque snaps to an old goal
                self._bus.write(servo, self._bus.TORQUE, 1)
        except BaseException:
            self._bus.close()
            raise

    def _require_answers(self) -> None:
        bus = self._bus
        for servo in self._ids:
            if not any(bus.answers(servo) for _ in range(TRIES)):
                problem = f"servo {servo} does not answer on {bus.name} at {bus.baud_rate} baud"
                found = describe(bus.scan([*USUAL_IDS, *self._ids]), USUAL_IDS)
                raise DeviceError(f"{problem}. A scan found {found}")

    def _prepare(self, head: HeadSettings, name: str) -> int:
        """Set one servo up, and return where it stands."""
        axis = head.axes[name]
        servo = axis.id or 0
        travel = self._bus.prepare(
            servo,
            head.speed_deg_s / axis.scale * SPEED_MARGIN,
            head.acceleration_deg_s2 / axis.scale * ACCELERATION_MARGIN,
        )
        require_travel(head, name, _degrees(travel.start), _degrees(travel.stop - 1))
        if (position := self._bus.standing(servo)) not in travel:
            raise DeviceError(f"the {name} servo is past its own limits: turn it back by hand")
        return position

    def read(self) -> list[float] | None:
        bus, angles_deg = self._bus, []
        check_torque = next(self._countdown) == 0
        for servo in self._ids:
            # Asked twice, since a late reply to another request may begin with a zero.
            if check_torque and all(bus.read(servo, bus.TORQUE) == b"\0" for _ in range(2)):
                raise DeviceError(f"servo {servo} has lost its torque: did its supply dip?")
            if (data := bus.read(servo, bus.POSITION)) is None:
                return None
            angles_deg.append(_degrees(bus.decode_position(data)))
        return angles_deg

    def move(self, angles_deg: Sequence[float]) -> None:
        steps = [min(max(round(a / DEG_PER_STEP) + CENTRE, 0), STEPS - 1) for a in angles_deg]
        self._bus.write_all(self._bus.GOAL, dict(zip(self._ids, steps, strict=True)))

    def close(self, release: bool) -> None:
        try:
            if release:
                self._bus.write_all(self._bus.TORQUE, dict.fromkeys(self._ids, 0))
        finally:
            self._bus.close()


def _degrees(position: int) -> float:
    return (position - CENTRE) * DEG_PER_STEP


def describe(found: list[Found], ids: range) -> str:
    """The outcome of a scan, in words."""
    if found:
        return f"id {', '.join(str(servo.id) for servo in found)} at {found[0].baud_rate} baud"
    return (
        f"no servo with an id up to {ids[-1]} at any baud rate. Check the servos' power supply "
        "and cable, and that no two have the same id (new ones all have id 1)"
    )
