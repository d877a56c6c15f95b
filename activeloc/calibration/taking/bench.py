"""What is being calibrated: a real rig, a simulated one, or a recording of either."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from activeloc.arrays import Floats
from activeloc.calibration.fitting.evidence import stand_in
from activeloc.calibration.fitting.survey import require_short
from activeloc.calibration.taking.moves import Moves, Reach
from activeloc.calibration.taking.take import Take, gather
from activeloc.devices import Camera, Frame, Head, Microphone
from activeloc.ears import Ears
from activeloc.errors import DeviceError, InputError
from activeloc.files.audio import AudioFile, check_channels
from activeloc.files.poses import PoseLog, require_start_fits
from activeloc.files.recording import AUDIO, Recording
from activeloc.hardware.wiring import Wiring
from activeloc.inference.pose import Motor
from activeloc.localizer import Localizer
from activeloc.loop import Tick, ticks
from activeloc.settings.models import validate
from activeloc.settings.rig import Rig, is_rig, load_rig
from activeloc.settings.text import is_yaml, read_yaml

if TYPE_CHECKING:
    from activeloc.sim.scene import Scene

Devices = tuple[Microphone, Head | None, Camera | None]
Plan = Callable[[Reach, float], Moves]
Look = Literal["faces", "room"]
LOST_S = 3.0


class Extras(NamedTuple):
    """What may be given beside a recording."""

    ears: str | None = None
    channels: tuple[int, ...] | None = None
    pose: Path | None = None
    pose_start_s: float | None = None
    video: Path | None = None


@dataclass(frozen=True)
class Bench:
    name: str
    kind: Literal["live", "simulated", "recorded"]
    ears: Ears
    open: Callable[[float, Look], AbstractContextManager[Devices]]
    """The devices for so many seconds, with a camera that looks for faces or at the room."""
    motor: Motor = field(default_factory=Motor)
    settings: dict[str, Any] = field(default_factory=dict)
    """What is believed of the head and the camera now, in a rig file's keys."""
    reach: Reach | None = None
    """None for a recording, which cannot be steered."""
    duration_s: float | None = None
    knows_ears: bool = True
    """Otherwise `ears` only stand in for them."""
    channels: tuple[int, ...] = ()
    """Those of a sound file that are the ears."""
    own_clock: bool = True
    """Otherwise poses or pictures come from other files, whose lags are not the rig's."""

    def take(
        self,
        plan: Plan,
        seconds: float,
        look: Look,
        progress: Callable[[float], None] | None = None,
    ) -> Take:
        """Put the head through a plan, or replay the whole recording."""
        seconds = self.duration_s or seconds
        require_short(seconds - 1, self.ears.channels)
        moves = plan(self.reach, seconds) if self.reach else None
        Localizer(self.ears, 16_000)  # loads the compiled code now, and not while motors are live
        with self.open(seconds, look) as (microphone, head, camera):
            if head is None:
                raise InputError(f"{self.name} has no record of how the head moved: give --pose")
            localizer = Localizer(self.ears, microphone.sample_rate, motor=self.motor)

            def steps() -> Iterator[tuple[Tick, Frame | None]]:
                start_s = heard_s = None
                for tick in ticks(microphone, localizer, moves, head=head):
                    now_s = tick.block.time_s
                    start_s = now_s if start_s is None else start_s
                    heard_s = now_s if heard_s is None or len(tick.block.samples) else heard_s
                    if moves and now_s > heard_s + LOST_S:
                        raise DeviceError("the microphone was lost during the calibration")
                    seen = camera.read(now_s) if camera else None
                    sighting = seen.sighting if isinstance(seen, Frame) else seen
                    if seen and sighting:
                        localizer.see(sighting, seen.time_s)
                    yield tick, seen if isinstance(seen, Frame) and look == "room" else None
                    if progress:
                        progress((now_s - start_s) / seconds)
                    if moves and now_s > start_s + seconds:
                        return

            return gather(steps(), microphone.sample_rate)

    def require_wired(self, audio: Floats, sample_rate: int, where: str = "") -> None:
        """Reversed polarity is no fault here: it is measured."""
        wiring = Wiring(self.ears, sample_rate, window_s=1 + len(audio) / sample_rate)
        wiring.add(audio)
        for fault in wiring.faults():
            if fault.fatal and fault.kind != "reversed":
                raise InputError(where + fault.message)


def bench_for(source: Path, extras: Extras, name: str | None = None) -> Bench:
    """A rig or scene file, a recorded folder, or a sound file with its poses."""
    require_start_fits(extras.pose, extras.pose_start_s)
    if source.is_dir() or not is_yaml(source):
        return _recorded(source, extras, name)
    if extras != Extras():
        raise InputError("--ears, --channels, --pose and --video are for recordings")
    keys = read_yaml(source)
    return _live(load_rig(source)) if is_rig(keys) else _scene_in(keys, source, source.stem)


def example(part: str) -> Bench:
    """A simulated robot that has faults in this part."""
    path = Path(__file__).with_name("examples.yaml")
    return _scene_in(read_yaml(path)[part], path, "simulated")


def _scene_in(keys: dict[str, Any], path: Path, name: str) -> Bench:
    from activeloc.sim.scene import Scene

    return simulated(validate(Scene, keys, path), name)


def simulated(scene: Scene, name: str) -> Bench:
    from activeloc.settings.tuning import load_ears
    from activeloc.sim.simulation import Simulation

    steered = scene.head.model_copy(update={"motion": "follow"})

    @contextmanager
    def open_devices(seconds: float, _: Look) -> Iterator[Devices]:
        simulation = Simulation(scene.model_copy(update={"head": steered}), seconds)
        yield simulation.microphone, simulation.head, simulation.camera

    reach = Reach(scene.head.pan_limits_deg, scene.head.tilt_limits_deg)
    settings = scene.model_dump(include={"camera"})
    return Bench(
        name, "simulated", load_ears(scene.ears), open_devices, scene.head.motor(), settings, reach
    )


def _live(rig: Rig) -> Bench:
    from activeloc.hardware.robot import open_rig

    if not (head := rig.head):
        raise InputError(
            f"{rig.name} has no head to turn. For fixed microphones, record a source at four or "
            "more known directions, and use: activeloc calibrate array --at 0=front.wav --at ..."
        )

    @contextmanager
    def open_devices(_: float, look: Look) -> Iterator[Devices]:
        with open_rig(rig, find_faces=look == "faces") as robot:
            yield robot.microphone, robot.head, robot.camera

    reach = Reach(head.pan.limits_deg, head.tilt.limits_deg if head.tilt else (0, 0))
    return Bench(
        rig.name,
        "live",
        rig.load_ears(),
        open_devices,
        rig.motor() or Motor(),
        rig.model_dump(),
        reach,
    )


def _recorded(source: Path, extras: Extras, name: str | None) -> Bench:
    recording = Recording(source) if source.is_dir() else None
    rig = load_rig(Path(str(extras.ears))) if is_yaml(extras.ears) else None
    known = Ears.from_spec(extras.ears) if extras.ears else recording.ears if recording else None
    with closing(AudioFile(source / AUDIO if recording else source)) as file:
        chosen = extras.channels
    if not chosen and rig and not recording:
        chosen = rig.microphone.channels_in(file.channels)
    ears = known or Ears(stand_in(max(2, len(chosen or range(file.channels)))))
    channels = check_channels(chosen, file.channels, ears.channels, source)
    poses = PoseLog(extras.pose, file.duration_s, extras.pose_start_s) if extras.pose else None

    @contextmanager
    def open_devices(_: float, look: Look) -> Iterator[Devices]:
        with ExitStack() as stack:
            if recording:
                microphone, head, camera = recording.devices(look == "room", channels)
            else:
                microphone, head, camera = AudioFile(source, channels, block_s=0.016), None, None
            stack.callback(microphone.close)
            if extras.video:
                from activeloc.files.video import VideoCamera

                camera = stack.enter_context(closing(VideoCamera(extras.video)))
            yield microphone, poses or head, camera

    # Faults are measured against the settings of the day, whatever the rig has learned since.
    settings = (_settings_in(source) if recording else {}) or (rig.model_dump() if rig else {})
    motor = (recording.manifest.motor if recording else None) or (rig.motor() if rig else None)
    own_name = settings.get("name") or name or (source.resolve().name if recording else source.stem)
    return Bench(
        rig.name if rig else str(own_name),
        "recorded",
        ears,
        open_devices,
        motor or Motor(),
        settings,
        duration_s=file.duration_s,
        knows_ears=known is not None,
        channels=channels,
        own_clock=not (extras.pose or extras.video),
    )


def _settings_in(folder: Path) -> dict[str, Any]:
    if (folder / "rig.yaml").is_file():
        return read_yaml(folder / "rig.yaml")
    if (folder / "scene.yaml").is_file():
        return {"camera": read_yaml(folder / "scene.yaml").get("camera")}
    return {}
