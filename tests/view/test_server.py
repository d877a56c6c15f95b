import json
import socket
from http.client import HTTPConnection
from itertools import islice
from urllib.parse import urlsplit

import pytest

from activeloc.errors import InputError
from activeloc.settings.models import validate
from activeloc.sim.scene import Scene
from activeloc.sim.simulation import Simulation
from activeloc.view import View

WISH = json.dumps({"talker": 0, "x_m": 1, "y_m": 1})
JSON = {"Content-Type": "application/json"}


def ask(view, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", urlsplit(view.url).port, timeout=20)
    connection.request("POST" if body else "GET", path, body, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


@pytest.fixture
def room():
    return Simulation(validate(Scene, {"duration_s": 40, "talkers": [{"azimuth_deg": 30}]}))


def test_it_listens_on_loopback_and_a_second_one_finds_a_free_port():
    with View() as first, View() as second:
        assert first.url != second.url
        for view in first, second:
            assert urlsplit(view.url)[1:3] == (f"127.0.0.1:{urlsplit(view.url).port}", "/")
            assert "<title>activeloc" in ask(view, "/").text
        with pytest.raises(InputError, match="in use"):
            View(str(urlsplit(first.url).port))


def test_other_sites_can_neither_read_nor_drive_it(room):
    with View("0", room=room) as view:
        before = room.plan(0)
        assert ask(view, "/state", Host="elsewhere.test").status == 403
        assert ask(view, "/state", Origin="http://elsewhere.test").status == 403
        assert ask(view, "/place", WISH, Origin="http://127.0.0.1:1", **JSON).status == 403
        assert ask(view, "/place", WISH, **{"Content-Type": "text/plain"}).status == 415
        assert "frame-ancestors 'none'" in ask(view, "/").headers["Content-Security-Policy"]
        assert ask(view, "/..%2Fserver.py").status == 404
        assert room.plan(0) == before
        assert ask(view, "/place", WISH, **JSON).status == 200
        assert room.plan(0)["talkers"][0]["position_m"] == [1, 1]


def test_beyond_loopback_everything_needs_the_token(room):
    with View("0.0.0.0:0", room=room) as view:
        token = urlsplit(view.url).path
        assert len(token) > 20
        for path in "/", "/state", "/main.js", f"/{'x' * 22}/state":
            assert ask(view, path).status == 403
        assert ask(view, "/place", WISH, **JSON).status == 403
        for path in token, token.rstrip("/"), f"{token}state", f"{token}main.js":
            assert ask(view, path, Host="robot.test").status in (200, 308)


def test_real_devices_cannot_be_driven():
    with View("0") as view:
        assert ask(view, "/place", WISH, **JSON).status == 403


@pytest.mark.parametrize("body", ["{", "[]", WISH.replace("0", "NaN"), '{"talker": 0}'])
def test_a_malformed_wish_is_refused(room, body):
    with View("0", room=room) as view:
        assert ask(view, "/place", body, **JSON).status == 400


def test_a_browser_that_never_reads_holds_nothing_up(room):
    with View("0", room=room) as view, socket.socket() as stalled:
        played = room.ticks()
        for tick in islice(played, 1000):
            view.show(tick)
        stalled.connect(("127.0.0.1", urlsplit(view.url).port))
        stalled.sendall(b"GET /state HTTP/1.1\r\nHost: localhost\r\n\r\n" * 100)
        for tick in played:
            view.show(tick)
        state = json.loads(ask(view, "/state").text)
    assert state["time_s"] == pytest.approx(40)
    assert 30 <= state["time_s"] - state["history"][0]["time_s"] < 35
