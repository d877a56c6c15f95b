"""A scene at play: its devices, and the truth that only the caller gets to see."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from activeloc.ears import Ears
from activeloc.errors import InputError, require_between
from activeloc.geometry import Pose, angles_deg, wrap
from activeloc.hearing.heads import Mismatched
from activeloc.loop import Steering, Tick, ticks
from activeloc.settings.tuning import EarsSetting, load_ears
from activeloc.sim.acoustics import Acoustics, ModelledRoom
from activeloc.sim.actors import Actor
from activeloc.sim.measured import load_room
from activeloc.sim.microphone import SimulatedMicrophone
from activeloc.sim.places import LONGEST_S
from activeloc.sim.scene import Scene, Source, Turns
from activeloc.sim.servo import Script, SimulatedHead
from activeloc.sim.sounds import VOICES, load_sound

if TYPE_CHECKING:
    from activeloc.localizer import Localizer

MOST_TAPS = 30_000_000
"""Of all sources' tails at all microphones. They take about a gigabyte."""
ALWAYS_S = ((-60.0, 2 * LONGEST_S),)
"""A noise has filled the room before the scene begins."""


class Truth(NamedTuple):
    """Of several people speaking at once, this is the one who began last."""

    azimuth_deg: float | None
    """None while nobody speaks."""
    elevation_deg: float | None
    talker: int | None
    pose: Pose


class Simulation:
    """Each part draws on its own random numbers: adding a noise changes nobody's words."""

    def __init__(self, scene: Scene, duration_s: float | None = None) -> None:
        if duration_s is not None:
            require_between("the duration in seconds", duration_s, 0.01, LONGEST_S)
            scene = scene.model_copy(update={"duration_s": duration_s})
        self.scene, (self.ears, self._true_ears) = scene, fitting_ears(scene)
        acoustics = self._acoustics()
        talking, noise, servo, hearing, seeing = np.random.default_rng(scene.seed).spawn(5)
        voices = np.resize(talking.permutation(VOICES), len(scene.talkers))
        self.talkers = [
            self._actor(one, str(one.voice or one.face or voices[i]), scene.turns_s(i), talking)
            for i, one in enumerate(scene.talkers)
        ]
        self.noises = [
            self._actor(one, one.sound, ALWAYS_S if one.plays_s is None else one.plays_s, noise)
            for one in scene.noises
        ]
        loudspeakers = [noise.speaking for noise in self.noises if noise.settings.loudspeaker]
        self.head = SimulatedHead(scene.head, servo, loudspeakers)
        actors = [*self.talkers, *self.noises]
        self.microphone = SimulatedMicrophone(scene, acoustics, actors, self.head, hearing)
        camera = scene.camera
        self.camera = camera.open(self.talkers, self.head.true_pose, seeing) if camera else None

    def localizer(self) -> Localizer:
        scene = self.scene
        return scene.tuning.localizer(self.ears, scene.sample_rate_hz, motor=scene.head.motor())

    def steering(self) -> Steering | None:
        head = self.scene.head
        if head.motion == "follow":
            return self.scene.tuning.gaze(head.pan_limits_deg, head.tilt_limits_deg)
        if head.motion == "still":
            return None
        return Script(Pose(head.start_pan_deg, head.start_tilt_deg), head.motion)

    def ticks(self) -> Iterator[Tick]:
        return ticks(
            self.microphone, self.localizer(), self.steering(), head=self.head, camera=self.camera
        )

    def record(self, folder: Path, played: Iterator[Tick] | None = None) -> Iterator[Tick]:
        """Keep the scene's ticks (by default its own loop's), with the truth, in a new folder."""
        from activeloc.files.recorder import Recorder

        scene, played = self.scene, played or self.ticks()
        with Recorder(
            folder,
            scene.sample_rate_hz,
            self.ears,
            tuning=scene.tuning,
            motor=scene.head.motor(),
            attach={"scene.yaml": scene.text()},
            live=False,
        ) as recorder:
            for tick in played:
                recorder.add(tick, self.truth(tick.block.time_s)[:2])
                yield tick

    def speakers(self, time_s: float) -> list[int]:
        """Who is speaking, the last to begin first."""
        speaking = [i for i, talker in enumerate(self.talkers) if talker.speaking(time_s)]
        return sorted(speaking, key=lambda i: -self.talkers[i].began_s(time_s))

    def truth(self, time_s: float) -> Truth:
        pose = self.head.true_pose(time_s)
        if not (speakers := self.speakers(time_s)):
            return Truth(None, None, None, pose)
        azimuth_deg, elevation_deg = angles_deg(self.talkers[speakers[0]].offset_m(time_s))
        return Truth(wrap(float(azimuth_deg)), float(elevation_deg), speakers[0], pose)

    def plan(self, time_s: float) -> dict[str, Any]:
        """The room from above, as plain data."""
        head_m = self.scene.head_m

        def drawn(actor: Actor[Any]) -> dict[str, Any]:
            position_m = (head_m + actor.offset_m(time_s))[:2].round(3).tolist()
            return {"position_m": position_m, "speaking": actor.speaking(time_s)}

        return {
            "corners_m": self.scene.room.shape()[0].tolist(),
            "head_m": head_m[:2].tolist(),
            "pan_deg": self.head.true_pose(time_s).pan_deg,
            "talkers": [drawn(talker) for talker in self.talkers],
            "noises": [drawn(noise) for noise in self.noises if noise.settings.placed],
        }

    def place(self, talker: int, x_m: float, y_m: float) -> bool:
        """Stand a talker at a point of the floor, if they can be there. Any thread may call."""
        if not (0 <= talker < len(self.talkers) and np.abs([x_m, y_m]).max() < 1e4):
            return False
        actor = self.talkers[talker]
        offset_m = np.append([x_m, y_m] - self.scene.head_m[:2], actor.offset_m(0)[2])
        if self.scene.misplaced(offset_m[None]):
            return False
        actor.placed_m = offset_m
        return True

    def _actor[Kind: Source](
        self, settings: Kind, sound: str, turns_s: Turns, parent: np.random.Generator
    ) -> Actor[Kind]:
        rng, rate = parent.spawn(1)[0], self.scene.sample_rate_hz
        route = settings.route(self.scene.head_m)
        return Actor(settings, route, load_sound(sound, rate, rng), turns_s, rate, rng)

    def _acoustics(self) -> Acoustics:
        scene = self.scene
        if scene.room.measured:
            measured = load_room(scene.room.measured, scene.sample_rate_hz)
            self._require_affordable(measured.tail_taps / scene.sample_rate_hz)
            return measured
        room, head = scene.room.room(), self._true_ears.model
        self._require_affordable(float(room.rt60_s.max()))
        if delays_s := scene.microphone.delays_s:
            head = Mismatched(head, np.ones(len(delays_s)), np.array(delays_s))
        return ModelledRoom(room, scene.head_m, head, scene.sample_rate_hz)

    def _require_affordable(self, tail_s: float) -> None:
        scene = self.scene
        tails = (len(scene.talkers) + len(scene.noises)) * self.ears.channels
        if (taps := tails * scene.sample_rate_hz * max(tail_s, 1)) > MOST_TAPS:
            raise InputError(
                "sources x microphones x sample rate x seconds of reverberation come to "
                f"{taps:,.0f}, and the limit is {MOST_TAPS:,}: lower one of them"
            )


def fitting_ears(
    scene: Scene, load: Callable[[EarsSetting], Ears] = load_ears
) -> tuple[Ears, Ears]:
    """The assumed ears and the true ones, if all that has channels agrees on their number."""
    ears, microphone = load(scene.ears), scene.microphone
    true_ears, channels = load(scene.true_ears) if scene.true_ears else ears, ears.channels
    _require_channels("true_ears", true_ears.channels, channels)
    if scene.room.measured:
        room = load_room(scene.room.measured, scene.sample_rate_hz)
        _require_channels("room.measured", room.microphones, channels)
    for name in ("gains_db", "delays_s"):
        if len(getattr(microphone, name)) not in (0, channels):
            raise InputError(f"microphone.{name} needs a value for each of {channels} channels")
    if not set(microphone.inverted) <= set(range(channels)):
        raise InputError(f"microphone.inverted takes channels from 0 to {channels - 1}")
    return ears, true_ears


def _require_channels(name: str, given: int, assumed: int) -> None:
    if given != assumed:
        raise InputError(f"{name} has {given} microphones, and ears has {assumed}")
