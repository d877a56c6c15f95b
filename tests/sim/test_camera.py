import cv2
import numpy as np
import pytest

from activeloc.errors import InputError
from activeloc.geometry import Pose, angles_deg
from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation
from activeloc.vision.model import NAME

FLAWLESS = {"miss_rate": 0, "false_faces_per_s": 0}


def camera(talkers=(), pose=lambda _: Pose(), **settings):
    scene = validate(Scene, {"talkers": talkers, "camera": settings, "room": {"rt60_s": 0}}, None)
    return scene.camera.open(Simulation(scene).talkers, pose, np.random.default_rng(0))


def film(camera, seconds):
    return [seen for now_s in np.arange(0, seconds, 0.01) if (seen := camera.read(now_s))]


def drawn(data):
    return {"kind": "drawn", "face_model": str(data / "models" / NAME)}


@pytest.mark.parametrize("is_drawn", [False, True])
def test_a_face_is_reported_where_it_is_and_only_in_view(data, is_drawn):
    clip = {"face": str(data / "faces/lbbc2a.mpg")}
    talkers = [{"azimuth_deg": azimuth, "elevation_deg": 20} | clip for azimuth in (60, -5, -120)]
    pose, kind = Pose(40, 15), drawn(data) if is_drawn else FLAWLESS
    seen = camera(talkers, lambda _: pose, position_m=[0.1, 0, 0.08], **kind).read(0.1)
    (mouth_m,) = (seen.sighting if is_drawn else seen).mouths_m()
    assert angles_deg(pose.axes() @ mouth_m) == pytest.approx((60, 20), abs=0.7)
    assert np.linalg.norm(mouth_m) == pytest.approx(1.5, rel=0.15)


def test_a_camera_that_is_turned_without_telling_shifts_its_faces():
    seen = camera([{"azimuth_deg": 0}], fov_deg=50, true_lens={"pan_deg": 10}, **FLAWLESS).read(1)
    assert angles_deg(seen.mouths_m()[0]) == pytest.approx((-10, 0), abs=0.4)


def test_pictures_come_late_at_their_rate_with_misses_and_false_faces():
    settings = {"rate_hz": 20, "latency_s": 0.2, "miss_rate": 0.25, "false_faces_per_s": 2}
    assert camera(**settings).read(1).time_s == pytest.approx(0.78, abs=0.03)
    sightings = film(camera([{"azimuth_deg": 0}], **settings), 20.2)
    real = [abs(face.mouth[0] - 320) < 4 for sighting in sightings for face in sighting.faces]
    assert len(sightings) == pytest.approx(400, abs=1)
    assert (sum(real), real.count(False)) == pytest.approx((300, 40), abs=25)


@pytest.mark.parametrize("is_drawn", [False, True])
def test_a_turn_blurs_a_face(data, is_drawn):
    talkers = [{"azimuth_deg": 0, "face": str(data / "faces/lbbc2a.mpg")}]
    kind, clarities = drawn(data) if is_drawn else FLAWLESS, []
    for speed in (0, 90):
        seen = camera(talkers, lambda t, s=speed: Pose(s * t), exposure_s=0.02, **kind).read(0.1)
        faces = (seen.sighting if is_drawn else seen).faces
        clarities.append(faces[0].clarity if faces else 0)
    assert clarities[1] < 0.9 * clarities[0]


def test_the_drawn_room_stays_put_and_needs_no_model():
    frames = film(camera(pose=lambda t: Pose(30 * t), kind="drawn", exposure_s=0, fov_deg=20), 0.15)
    shift, _ = cv2.phaseCorrelate(*(np.float32(frame.image[..., 1]) for frame in frames))
    assert shift == pytest.approx((320 / np.tan(np.radians(10)) * np.radians(2), 0), abs=1.5)


def test_a_clip_with_no_face_is_refused(data):
    talker = {"azimuth_deg": 0, "voice": "john", "face": str(data / "video/no-faces.mp4")}
    with pytest.raises(InputError, match="no face was found"):
        camera([talker], **drawn(data))
