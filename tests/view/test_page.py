"""The page in Chromium. The tests play the ticks themselves, so nothing depends on timing."""

import re
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from playwright.sync_api import expect

from activeloc.devices import Frame
from activeloc.settings.models import validate
from activeloc.sighting import CameraModel, Face, Sighting
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation
from activeloc.view import View

SCENE = {
    "duration_s": 60,
    "room": {"size_m": [6, 5, 3], "rt60_s": 0.2},
    "head": {"position_m": [3, 2.5, 1.3]},
    "talkers": [{"azimuth_deg": 60, "distance_m": 1.5, "speaks_s": [[0, 60]]}],
}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(browser):
    """Open an address. At the end, the page must have had no error and asked no other host."""
    pages, errors, addresses = [], [], []

    def visit(url, **device):
        pages.append(page := browser.new_page(**device))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: addresses.append((request.url, url)))
        page.goto(url)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not errors
    assert all(address.startswith((url, "data:")) for address, url in addresses)


@pytest.fixture
def stage():
    room = Simulation(validate(Scene, SCENE))
    played = room.ticks()
    with View("0", "<b>my</b> room", room) as view:

        def play(seconds):
            for tick in islice(played, round(seconds / 0.032)):
                view.show(tick, room.truth(tick.block.time_s).azimuth_deg)
            return tick

        yield view, room, play


def middle(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def test_the_panels_show_the_talker_where_they_are(stage, visit):
    view, _, play = stage
    page = visit(view.url)
    expect(page.locator("#link")).to_contain_text("Starting")
    tick = play(4)
    expect(page.locator("#clock")).to_have_text("0:04")
    expect(page.locator("#pan")).to_have_text(f"{tick.estimate.pan_deg:.0f}°")
    expect(page.locator("#source")).to_have_text("<b>my</b> room")
    expect(page.locator("#camera-panel")).to_be_hidden()
    for mark, centre in ("#truth", "#dial .face"), ("#people .body", "#walls"):
        right, down = middle(page.locator(mark)) - middle(page.locator(centre))
        assert np.degrees(np.arctan2(-right, -down)) == pytest.approx(60, abs=2)
    warmth_by_row = page.evaluate("""() => {
        const canvas = document.getElementById("waterfall"), { width, height } = canvas;
        const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
        const rows = Array(height).fill(0);
        for (let i = 0; i < data.length; i += 4)
            if (data[i] > data[i + 2]) rows[Math.floor(i / 4 / width)] += data[i + 3];
        return rows;
    }""")
    assert 180 - 360 * np.argmax(warmth_by_row) / len(warmth_by_row) == pytest.approx(60, abs=10)
    view.close()
    expect(page.locator("#link")).to_contain_text(re.compile("Finished|No connection"))


@pytest.mark.parametrize("device", [{}, PHONE], ids=["mouse", "finger"])
def test_the_head_follows_a_dragged_talker(stage, visit, device):
    view, room, play = stage
    play(2)
    page = visit(view.url, **device)
    talker = page.locator("#people .body")
    talker.scroll_into_view_if_needed()
    floor = page.evaluate("document.getElementById('walls').getBoundingClientRect().toJSON()")
    x, y = floor["x"] + 0.75 * floor["width"], floor["y"] + 0.25 * floor["height"]
    with page.expect_response("**/place"):
        if device:
            finger = page.context.new_cdp_session(page)
            for kind, (left, top) in ("touchStart", middle(talker)), ("touchMove", (x, y)):
                points = [{"x": left, "y": top}]
                finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        else:
            page.mouse.move(*middle(talker))
            page.mouse.down()
            page.mouse.move(x, y)
    assert room.plan(0)["talkers"][0]["position_m"] == pytest.approx([4.5, 1.25], abs=0.06)
    assert play(5).estimate.pan_deg == pytest.approx(np.degrees(np.arctan2(-1.25, 1.5)), abs=10)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_the_picture_its_faces_and_the_devices_health(stage, visit):
    view, _, play = stage
    tick = play(0.5)
    sighting = Sighting((Face(1, (480, 120, 80, 120), (520, 210)),), CameraModel(), (640, 480))
    frame = Frame(np.full((480, 640, 3), 128, np.uint8), 0.4)
    health = {"microphone": "ok", "camera": "ok", "head": "<i>overheated</i>"}
    view.show(tick._replace(frame=frame, sighting=sighting, health=health))
    page = visit(view.url)
    expect(page.locator("#picture")).to_have_attribute("href", re.compile("^data:image/jpeg"))
    expect(page.locator("#health .trouble")).to_have_text("head: <i>overheated</i>")
    picture = page.locator("#picture").bounding_box()
    place = middle(page.locator("#faces path")) - [picture["x"], picture["y"]]
    assert place / picture["width"] * 640 == pytest.approx([520, 180], abs=3)
    play(2)
    expect(page.locator("#picture")).to_be_hidden()


@pytest.mark.parametrize("command", ["run", "locate"])
def test_from_the_command_line(tmp_path, visit, command):
    arguments = [sys.executable, "-m", "activeloc", command, "--view-at", "0"]
    if command == "locate":
        list(Simulation(validate(Scene, SCENE | {"camera": {}})).record(tmp_path))
        arguments.append(tmp_path)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(
                found[0] for line in process.stderr if (found := re.search(r"http\S+", line))
            )
            page = visit(url)
            expect(page.locator("#talkers .talker").first).to_be_visible()
            expect(page.locator("#room-panel")).to_be_visible(visible=command == "run")
            expect(page.locator("#truth-key")).to_be_visible()
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()
