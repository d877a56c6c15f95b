"""Hobby servos, which take a pulse width and tell nothing back, on a Maestro or a PCA9685."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from activeloc.errors import DeviceError
from activeloc.hardware.libraries import import_extra
from activeloc.hardware.motors import require_travel
from activeloc.hardware.serial_port import open_port
from activeloc.settings.rig import HeadSettings

CENTRE_US = 1500
DEG_PER_US = 0.09
"""The usual 90 degrees for 1000 microseconds. A rig's `scale` corrects it."""
TRAVEL_DEG = 90
REST_MOVES = 50


class PulseServos(ABC):
    """The first pulse sends a servo to its angle at full speed, so it repeats the last one.

    A board that has kept its power still sends that pulse. For one that has not, it was saved.
    """

    has_encoders = False

    def __init__(self, head: HeadSettings) -> None:
        for name in head.axes:
            require_travel(head, name, -TRAVEL_DEG, TRAVEL_DEG)
        self._channels = [axis.id or 0 for axis in head.axes.values()]
        self._angles_deg = [axis.servo_deg(0) for axis in head.axes.values()]
        self._pose_file, self._still_moves = head.pose_file, 0
        with suppress(OSError, ValueError):
            saved = list(map(float, head.pose_file.read_text().split())) if head.pose_file else []
            if len(saved) == len(self._channels) and all(abs(a) <= TRAVEL_DEG for a in saved):
                self._angles_deg = saved

    def _take_hold(self) -> None:
        sent_deg = [_degrees(self._get_us(channel) or 0) for channel in self._channels]
        pairs = zip(sent_deg, self._angles_deg, strict=True)
        self.move([sent if abs(sent) < TRAVEL_DEG + 1 else saved for sent, saved in pairs])

    @abstractmethod
    def _get_us(self, channel: int) -> float | None:
        """The width of the channel's pulses: 0 if there are none, and None with no answer."""

    @abstractmethod
    def _set_us(self, channel: int, pulse_us: float) -> None: ...

    def read(self) -> list[float] | None:
        pulses_us = [self._get_us(channel) for channel in self._channels]
        if 0 in pulses_us:
            raise DeviceError("the servo board has stopped its pulses: did its supply dip?")
        return None if None in pulses_us else [_degrees(pulse or 0) for pulse in pulses_us]

    def move(self, angles_deg: Sequence[float]) -> None:
        for channel, angle_deg in zip(self._channels, angles_deg, strict=True):
            self._set_us(channel, CENTRE_US + angle_deg / DEG_PER_US)
        before_deg, self._angles_deg = self._angles_deg, [round(a, 1) for a in angles_deg]
        self._still_moves = self._still_moves + 1 if self._angles_deg == before_deg else 0
        if self._still_moves == REST_MOVES:  # robots are often stopped by pulling the plug
            self._save_pose()

    def _save_pose(self) -> None:
        if self._pose_file:
            with suppress(OSError):  # the disk may be read-only
                self._pose_file.write_text(" ".join(map(str, self._angles_deg)))

    def close(self, release: bool) -> None:
        self._save_pose()
        if release:
            for channel in self._channels:
                self._set_us(channel, 0)


def _degrees(pulse_us: float) -> float:
    return (pulse_us - CENTRE_US) * DEG_PER_US


class Maestro(PulseServos):
    """Pololu's compact protocol, in which widths are quarter-microseconds."""

    SET_TARGET, SET_SPEED, SET_ACCELERATION, GET_POSITION, GET_ERRORS = 0x84, 0x87, 0x89, 0x90, 0xA1

    def __init__(self, head: HeadSettings) -> None:
        super().__init__(head)
        self._port = open_port(str(head.port), head.baud_rate or 115_200, timeout_s=0.2)
        if not any(self._ask(self.GET_ERRORS) is not None for _ in range(3)):  # and clears them
            self._port.close()
            raise DeviceError(
                f"no Maestro answers on {head.port}. Use the first of its two ports, and set its "
                'serial mode to "USB Dual Port" in the Maestro Control Center'
            )
        self._take_hold()
        for channel in self._channels:
            # Limits of the board's own would make the head lag unseen behind the driver's.
            self._port.write(bytes([self.SET_SPEED, channel, 0, 0]))
            self._port.write(bytes([self.SET_ACCELERATION, channel, 0, 0]))

    def _ask(self, *command: int) -> int | None:
        self._port.reset_input_buffer()
        self._port.write(bytes(command))
        reply = self._port.read(2)
        return int.from_bytes(reply, "little") if len(reply) == 2 else None

    def _get_us(self, channel: int) -> float | None:
        quarters = self._ask(self.GET_POSITION, channel)
        return None if quarters is None else quarters / 4

    def _set_us(self, channel: int, pulse_us: float) -> None:
        quarters = round(pulse_us * 4)
        self._port.write(bytes([self.SET_TARGET, channel, quarters & 0x7F, quarters >> 7]))

    def close(self, release: bool) -> None:
        with self._port:
            super().close(release)


class Pca9685(PulseServos):
    """Sixteen channels of 4096 counts a period, on the computer's own I2C bus or on `i2c`."""

    ASLEEP = 0x10

    def __init__(self, head: HeadSettings, i2c: Any = None) -> None:
        super().__init__(head)
        try:
            library = import_extra("adafruit_pca9685", "pca9685")
            i2c = i2c or import_extra("board", "pca9685").I2C()
            self._chip = library.PCA9685(i2c, address=head.i2c_address)
        except (AttributeError, PermissionError, RuntimeError, ValueError) as error:
            raise DeviceError(
                f"cannot reach a PCA9685 ({error}). Turn I2C on (sudo raspi-config), join the "
                "group `i2c`, and look for the board with `i2cdetect -y 1`"
            ) from error
        self._chip.frequency = 50
        self._count_us = 1e6 / self._chip.frequency / 4096
        self._take_hold()

    def _get_us(self, channel: int) -> float:
        if self._chip.mode1_reg & self.ASLEEP:  # as after a reset: it takes widths, but sends none
            return 0
        return float((self._chip.channels[channel].duty_cycle >> 4) * self._count_us)

    def _set_us(self, channel: int, pulse_us: float) -> None:
        self._chip.channels[channel].duty_cycle = round(pulse_us / self._count_us) << 4
