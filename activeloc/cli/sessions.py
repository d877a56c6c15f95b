"""What `activeloc run` plays: a scene on simulated devices, or a rig on real ones."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, cast

from activeloc.cli.console import console
from activeloc.devices import HEALTHY
from activeloc.ears import Ears
from activeloc.errors import InputError
from activeloc.files.recorder import Recorder
from activeloc.geometry import wrap
from activeloc.hardware.wiring import Wiring
from activeloc.inference.pose import Motor
from activeloc.loop import Tick, paced, ticks
from activeloc.settings.models import changed, validate
from activeloc.settings.rig import Rig, is_rig, load_rig
from activeloc.settings.text import is_yaml, read_yaml
from activeloc.settings.tuning import Tuning

if TYPE_CHECKING:
    from activeloc.calibration.adaptation import Adaptation
    from activeloc.hardware.robot import Robot
    from activeloc.sim.simulation import Simulation
    from activeloc.view import View

FACING_DEG = 10
MUTE_S = 3.0
VIEWED_SCENE_S = 3600


class Session(ABC):
    simulation: Simulation | None = None
    _rig_name = ""

    def __init__(
        self, name: str, ears: Ears, sample_rate: int, tuning: Tuning, motor: Motor | None
    ) -> None:
        self.name = name
        self.localizer = tuning.localizer(ears, sample_rate, motor=motor)
        self._recorder = partial(
            Recorder, sample_rate=sample_rate, ears=ears, tuning=tuning, motor=motor
        )

    @contextmanager
    def saving_ears(self, path: Path) -> Iterator[None]:
        """What was learned is kept even if a fault ends the run."""
        adaptation, ended_well = cast("Adaptation", self.localizer.learner), False
        try:
            yield
            ended_well = True
        finally:
            if ended_well or adaptation.lessons:
                replace(adaptation.ears, rig=self._rig_name).save(path)

    def recorder(self, folder: Path) -> Recorder:
        return self._recorder(folder, attach=self._description(), live=not self.simulation)

    def view(self, address: str | None) -> View:
        from activeloc.view import View

        return View(address, self.name, self.simulation)

    def truth(self, tick: Tick) -> tuple[float | None, float | None] | None:
        """The talker's azimuth and elevation, where a simulation knows them."""
        return None

    def stop_head(self) -> None:
        return None

    @abstractmethod
    def ticks(self, watched: bool) -> Generator[Tick]:
        """When `watched`, a simulation keeps to real time."""

    @abstractmethod
    def _description(self) -> dict[str, str]:
        """Files for a recording to keep."""

    @abstractmethod
    def outcome(self) -> Iterator[str]:
        """Lines for the end of the summary."""


class SceneSession(Session):
    simulation: Simulation

    def __init__(self, name: str, simulation: Simulation) -> None:
        scene, self.simulation = simulation.scene, simulation
        super().__init__(
            name, simulation.ears, scene.sample_rate_hz, scene.tuning, scene.head.motor()
        )
        self._speaking = self._facing = 0

    def ticks(self, watched: bool) -> Generator[Tick]:
        room = self.simulation
        played = ticks(
            room.microphone, self.localizer, room.steering(), head=room.head, camera=room.camera
        )
        for tick in paced(played) if watched else played:
            truth = room.truth(tick.block.time_s)
            if truth.azimuth_deg is not None:
                self._speaking += 1
                self._facing += abs(wrap(truth.pose.pan_deg - truth.azimuth_deg)) <= FACING_DEG
            yield tick

    def truth(self, tick: Tick) -> tuple[float | None, float | None]:
        return self.simulation.truth(tick.block.time_s)[:2]

    def _description(self) -> dict[str, str]:
        return {"scene.yaml": self.simulation.scene.text()}

    def outcome(self) -> Iterator[str]:
        if self._speaking:
            yield (
                f"The head was within {FACING_DEG} degrees of the talker for "
                f"{self._facing / self._speaking:.0%} of the speaking time."
            )


class RigSession(Session):
    def __init__(self, rig: Rig, robot: Robot, seconds: float) -> None:
        name = rig.name or rig.microphone.name
        super().__init__(name, robot.ears, robot.microphone.sample_rate, rig.tuning, rig.motor())
        self._rig, self._robot, self._seconds = rig, robot, seconds
        self._rig_name = rig.name
        self._health: dict[str, str] = {}

    def ticks(self, watched: bool) -> Generator[Tick]:
        from activeloc.hardware.detached import detached

        ears, microphone, camera, head = self._robot
        wiring = Wiring(ears, microphone.sample_rate, self._rig.microphone.channels)
        live = ticks(microphone, self.localizer, self._rig.gaze(), head=head, camera=camera)
        has_sounded = False
        with closing(detached(takewhile(self._in_time, live))) as played:
            for tick in played:
                self._announce(tick)
                wiring.watch(tick.block.samples)
                has_sounded = has_sounded or bool(tick.block.samples.any())
                if not has_sounded and tick.block.time_s > MUTE_S:
                    wiring.report()
                    has_sounded = True
                yield tick
        wiring.report()

    def _in_time(self, tick: Tick) -> bool:
        return tick.block.time_s <= self._seconds

    def _announce(self, tick: Tick) -> None:
        for device, health in tick.health.items():
            if health != self._health.get(device, HEALTHY):
                news = "it is back" if health == HEALTHY else health
                console.print(f"{device} at {tick.block.time_s:.1f} s: {news}", style="yellow")
        self._health = tick.health

    def stop_head(self) -> None:
        if self._robot.head:
            self._robot.head.close()

    def _description(self) -> dict[str, str]:
        return {"rig.yaml": self._rig.text()}

    def outcome(self) -> Iterator[str]:
        if overruns := self._robot.microphone.overruns:
            yield f"Sound was lost {overruns} time(s); the clock went on."
        if head := self._rig.head:
            yield (
                "The servos still hold the head." if head.on_exit == "hold" else "The head is limp."
            )


@contextmanager
def open_session(
    file: Path | None,
    mic: str | None,
    ears: str | None,
    channels: tuple[int, ...] | None,
    tuning: dict[str, object],
    seconds: float | None,
    served: bool,
) -> Iterator[Session]:
    """The file's settings, overruled by the options."""
    if file and is_rig(read_yaml(file)):
        rig = load_rig(file)
    elif mic is not None and file:
        raise InputError(f"{file} is a simulated scene, so --mic has no place in it")
    elif mic is not None:
        rig = _listening_rig(mic, ears)
    elif channels:
        raise InputError("--channels goes with --mic or a rig file")
    else:
        seconds = seconds or (VIEWED_SCENE_S if served else None)
        yield _scene_session(file, ears, tuning, seconds)
        return
    from activeloc.hardware.robot import open_rig

    microphone = changed(rig.microphone, name=mic, channels=channels)
    changes = {"microphone": microphone, "tuning": changed(rig.tuning, **tuning)}
    rig = rig.model_copy(update=changes | {"ears": ears or rig.ears})
    with open_rig(rig) as robot:
        yield RigSession(rig, robot, seconds or math.inf)


def _listening_rig(mic: str, ears: str | None) -> Rig:
    if not ears:
        raise InputError("--mic needs --ears, as in --ears pair:0.15 for microphones 15 cm apart")
    if is_yaml(ears):
        return load_rig(Path(ears)).model_copy(update={"head": None, "camera": None})
    return validate(Rig, {"ears": ears, "microphone": mic})


def _scene_session(
    file: Path | None, ears: str | None, tuning: dict[str, object], seconds: float | None
) -> Session:
    from activeloc.sim.scene import load_scene
    from activeloc.sim.simulation import Simulation

    scene = load_scene(file)
    changes: dict[str, object] = {"tuning": changed(scene.tuning, **tuning)}
    if ears:
        changes |= {"ears": ears, "true_ears": scene.true_ears if file else None}
    simulation = Simulation(scene.model_copy(update=changes), seconds)
    return SceneSession(file.name if file else "Simulated room", simulation)
