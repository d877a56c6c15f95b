"""A sound file or a recorded folder, made ready for the loop."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from activeloc.devices import Camera, Head
from activeloc.ears import Ears
from activeloc.errors import InputError, require_between
from activeloc.files.ahead import Ahead
from activeloc.files.audio import AudioFile, check_channels
from activeloc.files.poses import PoseLog, require_start_fits
from activeloc.files.recording import AUDIO, Recording, Replay
from activeloc.files.rewiring import Rewired, reversed_channels
from activeloc.files.truth import Truth
from activeloc.hardware.wiring import Wiring
from activeloc.inference.pose import Motor
from activeloc.localizer import Localizer
from activeloc.loop import Tick, ticks
from activeloc.settings.models import changed
from activeloc.settings.rig import CameraSettings, MicrophoneSettings, load_rig
from activeloc.settings.text import is_yaml
from activeloc.settings.tuning import EarsSetting, Tuning, load_ears

STILL_BLOCK_S = 0.096
MOVING_BLOCK_S = 0.032


class Playback(NamedTuple):
    devices: Replay
    localizer: Localizer
    tuning: Tuning
    motor: Motor | None
    duration_s: float | None
    truth: Truth
    is_unbroken: bool
    """Every step will be heard, through one head model: no gaps, and no voice of the robot's."""

    @property
    def ticks(self) -> Iterator[Tick]:
        microphone, head, camera = self.devices
        if self.is_unbroken:
            microphone = Ahead(microphone, self.localizer.hearing)
        with closing(microphone):
            yield from ticks(microphone, self.localizer, head=head, camera=camera)


class _Setup(NamedTuple):
    """What a rig file or a recording says of the robot."""

    ears: Ears
    tuning: Tuning = Tuning()
    motor: Motor | None = None
    microphone: MicrophoneSettings | None = None
    camera: CameraSettings | None = None


@contextmanager
def open_playback(
    path: Path,
    ears: EarsSetting | None = None,
    *,
    channels: tuple[int, ...] | None = None,
    listen_for: str | None = None,
    pose: Path | None = None,
    pose_start_s: float | None = None,
    video: Path | None = None,
    fov_deg: float | None = None,
    face_model: Path | None = None,
    watched: bool = False,
) -> Iterator[Playback]:
    """What is given overrules what a folder or rig says. When `watched`, pictures come too."""
    require_start_fits(pose, pose_start_s)
    recording = Recording(path) if path.is_dir() else None
    sound = path / AUDIO if recording else path
    with closing(AudioFile(sound)) as file:
        setup = _setup(ears, recording)
    if channels is None and setup.microphone and not recording:
        channels = setup.microphone.channels_in(file.channels)
    channels = check_channels(channels, file.channels, setup.ears.channels, sound)
    poses = PoseLog(pose, file.duration_s, pose_start_s) if pose else None
    tuning = changed(setup.tuning, listen_for=listen_for)
    require_between(f"the sample rate of {sound}", file.sample_rate, 8_000, 192_000)
    flipped = reversed_channels(AudioFile(sound, channels, block_s=1), setup.ears, channels)

    with ExitStack() as stack:
        camera: Camera | None = stack.enter_context(closing(_camera(video))) if video else None
        # These can be slow to load, so the files are checked first.
        eye = changed(setup.camera or CameraSettings(), fov_deg=fov_deg)
        vision = eye.vision(face_model) if video else None
        localizer = tuning.localizer(setup.ears, file.sample_rate, vision=vision, motor=setup.motor)
        head: Head | None = poses
        if recording:
            microphone, its_head, its_camera = recording.devices(watched, channels)
            head, camera = head or its_head, camera or its_camera
        else:
            block_s = MOVING_BLOCK_S if pose or video or watched else STILL_BLOCK_S
            microphone = AudioFile(sound, channels, block_s)
        stack.callback(microphone.close)
        checked = Rewired(microphone, Wiring(setup.ears, file.sample_rate, channels), flipped)
        devices, truth = Replay(checked, head, camera), Truth(recording)
        is_unbroken = not (recording or tuning.adapt or (poses and poses.speaks))
        yield Playback(devices, localizer, tuning, setup.motor, file.duration_s, truth, is_unbroken)


def _setup(spec: EarsSetting | None, recording: Recording | None) -> _Setup:
    if is_yaml(spec):
        rig = load_rig(Path(str(spec)))
        return _Setup(rig.load_ears(), rig.tuning, rig.motor(), rig.microphone, rig.camera)
    if recording:
        ears = load_ears(spec) if spec else recording.ears
        return _Setup(ears, recording.manifest.tuning, recording.manifest.motor)
    if not spec:
        raise InputError("say which microphones recorded it, as in --ears pair:0.15")
    return _Setup(load_ears(spec))


def _camera(video: Path) -> Camera:
    from activeloc.files.video import VideoCamera

    return VideoCamera(video)
