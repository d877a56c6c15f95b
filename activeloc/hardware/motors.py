"""What a head's driver asks of its motors, and the choice among them."""

from collections.abc import Sequence
from typing import Protocol, cast

from activeloc.errors import DeviceError, InputError
from activeloc.settings.classes import load_class
from activeloc.settings.rig import HeadSettings


class Motors(Protocol):
    """The servos of one head. Angles are their own, in degrees: pan, then tilt if there is one.

    The constructor takes hold of the head where it stands. Calls come from one thread at a time,
    and raise DeviceError for a fault.
    """

    has_encoders: bool
    """`read` gives where the servos are, and not merely where they were sent."""

    def read(self) -> Sequence[float] | None:
        """The angles, or None if they could not be read."""

    def move(self, angles_deg: Sequence[float]) -> None:
        """Go to angles a small step from the last ones. Called about 100 times a second."""

    def close(self, release: bool) -> None:
        """Leave the servos holding the head, or, on `release`, limp."""


def open_motors(head: HeadSettings) -> Motors:
    from activeloc.hardware.bus_servos import BusServos
    from activeloc.hardware.pulse_servos import Maestro, Pca9685

    match head.kind:
        case "dynamixel" | "feetech":
            return BusServos(head)
        case "maestro":
            return Maestro(head)
        case "pca9685":
            return Pca9685(head)
        case "python":
            return _own_motors(head)


def _own_motors(head: HeadSettings) -> Motors:
    name = str(head.python_class)
    make = load_class(name)
    try:
        motors = make(**head.options)
    except Exception as error:
        raise DeviceError(f"cannot start {name}: {error!r}") from error
    if missing := [m for m in ("has_encoders", "read", "move", "close") if not hasattr(motors, m)]:
        raise InputError(f"{name} lacks {', '.join(missing)}: see activeloc.hardware.motors.Motors")
    return cast(Motors, motors)


def require_travel(head: HeadSettings, name: str, low_deg: float, high_deg: float) -> None:
    """Refuse limits that the servo would not reach, as it would then be taken to be elsewhere."""
    axis = head.axes[name]
    if not all(low_deg - 0.1 <= axis.servo_deg(end) <= high_deg + 0.1 for end in axis.limits_deg):
        low, high = sorted([axis.head_deg(low_deg), axis.head_deg(high_deg)])
        raise InputError(
            f"head.{name}.limits_deg is {list(axis.limits_deg)}, but the servo can only turn the "
            f"head from {low:.1f} to {high:.1f}: narrow the limits"
        )
