"""One method in one trial."""

import math
import signal
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from activeloc.errors import InputError
from activeloc.files.playback import open_playback
from activeloc.geometry import angles_deg
from activeloc.loop import Listener, ticks
from activeloc.settings.models import validate
from activeloc.sim.evaluation.methods import Adapter, Method
from activeloc.sim.evaluation.recordings import RecordingSettings
from activeloc.sim.evaluation.scoring import Scorer, Voice
from activeloc.sim.evaluation.suite import Suite
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation


class Outcome(NamedTuple):
    labels: dict[str, Any]
    measures: dict[str, float]
    trace: list[list[float | None]]
    failure: str = ""
    cpu_s: float = 0.0


class _Overdue(BaseException):
    """No method's `except Exception` may swallow it."""


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Only the main thread can be interrupted, and not on Windows."""

    def interrupt(*_: object) -> NoReturn:
        raise _Overdue(f"it was still running after timeout_s, {seconds:g} s")

    if threading.current_thread() != threading.main_thread() or not hasattr(signal, "SIGALRM"):
        yield
        return
    usual = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)


def attempt(suite: Suite, number: int, method: Method) -> Outcome:
    """Play a trial. Whatever goes wrong in it is its outcome."""
    began_s, labels = time.thread_time(), {}
    try:
        labels = suite.trial(number).labels
        with _time_limit(suite.timeout_s):
            outcome = play(suite, number, method)
    except (Exception, SystemExit, _Overdue) as error:
        outcome = Outcome(labels, {}, [], _explained(error))
    return outcome._replace(cpu_s=round(time.thread_time() - began_s, 4))


def _explained(error: BaseException) -> str:
    if isinstance(error, InputError | _Overdue):
        return str(error)
    where = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(where.filename).name}, line {where.lineno})"


def play(suite: Suite, number: int, method: Method, keep: Path | None = None) -> Outcome:
    """`keep` is a new folder for the recording of a simulated trial."""
    trial, scorer = suite.trial(number), Scorer(suite.facing_deg, suite.settle_s)
    if isinstance(trial.settings, RecordingSettings):
        if keep:
            raise InputError("this trial is a recording already: leave out -o")
        listener, steered = _replay(trial.settings, method, scorer, suite.path), False
    else:
        scene = validate(Scene, method.applied(trial.settings), suite.path)
        listener, steered = _simulate(scene, method, scorer, keep), True
    uncertain = not isinstance(listener, Adapter) or listener.states_uncertainty
    return Outcome(
        trial.labels, scorer.measures(steered=steered, uncertain=uncertain), scorer.trace()
    )


def _simulate(scene: Scene, method: Method, scorer: Scorer, keep: Path | None) -> Listener:
    world = Simulation(scene)
    listener = method.start(world.ears, scene.sample_rate_hz, scene.tuning, scene.head.motor())
    played = ticks(
        world.microphone, listener, world.steering(), head=world.head, camera=world.camera
    )
    for tick in world.record(keep, played) if keep else played:
        time_s = tick.block.time_s
        voices = [_voice(world, talker, time_s) for talker in world.speakers(time_s)]
        scorer.add(time_s, tick.estimate, world.head.true_pose(time_s).pan_deg, voices)
    return listener


def _voice(world: Simulation, talker: int, time_s: float) -> Voice:
    actor = world.talkers[talker]
    turn = (actor.turn(time_s) or 0) * len(world.talkers) + talker
    return Voice(turn, *map(float, angles_deg(actor.offset_m(time_s))))


def _replay(recording: RecordingSettings, method: Method, scorer: Scorer, origin: Path) -> Listener:
    with open_playback(
        recording.file, recording.ears, channels=recording.channels, pose=recording.pose
    ) as replay:
        voices = recording.voices(replay.duration_s or math.inf)
        changed = method.for_recording(replay.tuning, origin)
        microphone, head, camera = replay.devices
        listener = method.start(
            replay.localizer.ears, microphone.sample_rate, changed.tuning, replay.motor
        )
        for tick in ticks(
            microphone, listener, head=head, camera=camera if changed.camera else None
        ):
            scorer.add(
                tick.block.time_s, tick.estimate, tick.estimate.pan_deg, voices(tick.block.time_s)
            )
    return listener
