"""People whom the robot gets to know in conversation, and then meets with their mouths covered."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from activeloc.arrays import Floats
from activeloc.files.audio import read_audio
from activeloc.inference.pairing import VoiceFacePairs
from activeloc.localizer import Localizer
from activeloc.loop import Tick, ticks
from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation

CONVERSATION_S = 60
UTTERANCE_S, PAUSE_S = 1.2, 0.4
OUT_OF_SIGHT_DEG = 180


class Company:
    """Each voice is split in two, so that no word of a test was heard in the conversation.

    The parts are written to `folder`. `settings` are a scene's, for conversation and tests alike.
    """

    def __init__(self, voices: Sequence[Path], folder: Path, **settings: Any) -> None:
        self._settings = {"head": {"motion": "still"}, "camera": {}} | settings
        self._earlier, self._later = zip(*(_split(voice, folder) for voice in voices), strict=True)
        self.pairs = VoiceFacePairs()
        self.dress: Callable[[Simulation, bool], None] = lambda _simulation, _covered: None
        """May change a simulation before it plays, knowing whether mouths are covered."""

    def converse(self) -> None:
        """They take turns, seated across the camera's view."""
        seats_deg = np.linspace(25, -25, len(self._earlier))
        talkers = [
            {"voice": voice, "azimuth_deg": seat_deg}
            for voice, seat_deg in zip(self._earlier, seats_deg, strict=True)
        ]
        for _ in self._play(self.pairs, False, talkers=talkers, duration_s=CONVERSATION_S):
            pass

    def meet(
        self,
        faces_deg: Mapping[int, float],
        voices_deg: Sequence[tuple[int, float]],
        *,
        paired: bool = True,
        blur_deg: float = 0.0,
    ) -> tuple[Floats, Floats]:
        """The azimuth and the common cause at the end of each utterance (person, direction).

        The head is still, so an azimuth behind counts as its mirror image.
        """
        talkers = [
            {"azimuth_deg": faces_deg.get(person, OUT_OF_SIGHT_DEG), "speaks_s": []}
            for person in range(len(self._later))
        ]
        ends_s = (UTTERANCE_S + PAUSE_S) * np.arange(1, len(voices_deg) + 1)
        sounds = [
            {
                "sound": self._later[person],
                "azimuth_deg": azimuth_deg,
                "level_db": 60,
                "plays_s": [[end_s - UTTERANCE_S, end_s]],
            }
            for (person, azimuth_deg), end_s in zip(voices_deg, ends_s, strict=True)
        ]
        played = self._play(
            self.pairs if paired else None,
            True,
            talkers=talkers,
            noises=[*self._settings.get("noises", []), *sounds],
            camera=self._settings["camera"] | {"blur_deg": blur_deg},
            duration_s=ends_s[-1] + PAUSE_S,
        )
        estimates = [tick.estimate for tick in played]
        last = [next(one for one in estimates if one.time_s >= end_s) for end_s in ends_s]
        sines = np.sin(np.radians([one.azimuth_deg for one in last]))
        return np.degrees(np.arcsin(sines)), np.array([one.common_cause for one in last])

    def _play(self, pairs: VoiceFacePairs | None, covered: bool, **settings: Any) -> Iterator[Tick]:
        simulation = Simulation(validate(Scene, self._settings | settings, None))
        self.dress(simulation, covered)
        rate = simulation.scene.sample_rate_hz
        localizer = Localizer(simulation.ears, rate, pairs=pairs)
        return ticks(
            simulation.microphone, localizer, head=simulation.head, camera=simulation.camera
        )


def _split(voice: Path, folder: Path) -> tuple[str, str]:
    samples, rate = read_audio(voice)
    earlier, later = (str(folder / f"{voice.stem}-{part}.wav") for part in ("earlier", "later"))
    soundfile.write(earlier, samples[: 2 * len(samples) // 3], rate)
    soundfile.write(later, samples[2 * len(samples) // 3 :], rate)
    return earlier, later
