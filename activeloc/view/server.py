"""The page's server. The browser asks for each state, so a slow one holds up only itself."""

import asyncio
import errno
import json
import math
import secrets
import socket
import time
from concurrent.futures import Future
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from threading import Event, Thread
from typing import Self
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from activeloc.errors import InputError
from activeloc.loop import Tick
from activeloc.view.board import Board, Room

DEFAULT_PORT = 8765
PAGE = Path(__file__).with_name("page")
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_dumps = partial(json.dumps, default=lambda value: value.tolist())


class View:
    """Serves the page at `url`, from a thread of its own, until it is closed.

    `address` is HOST:PORT, or either alone. Beyond loopback, the path holds a secret token.
    """

    def __init__(self, address: str | None = None, source: str = "", room: Room | None = None):
        self.visited = Event()
        self._board = Board(source, room)
        self._socket = _listen(address or "")
        host, port = self._socket.getsockname()[:2]
        self._token = "" if ip_address(host).is_loopback else secrets.token_urlsafe(16)
        if ip_address(host).is_unspecified:
            host = socket.gethostname()
        host = f"[{host}]" if ":" in host else host
        self.url = f"http://{host}:{port}/{self._token}".rstrip("/") + "/"
        self._stop: Future[None] = Future()
        self._thread = Thread(target=asyncio.run, args=[self._serve()], name="view", daemon=True)
        self._thread.start()

    def show(self, tick: Tick, true_azimuth_deg: float | None = None) -> None:
        """Never waits."""
        self._board.post(tick, true_azimuth_deg)

    def close(self) -> None:
        if not self._stop.done():
            self._board.ended = True
            time.sleep(0.2 * self.visited.is_set())  # so that open pages hear of the end
            self._stop.set_result(None)
            self._thread.join(timeout=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _serve(self) -> None:
        base = "/{token}" if self._token else ""
        middlewares = [self._guard, web.normalize_path_middleware()]
        app = web.Application(middlewares=middlewares, client_max_size=1000)
        app.router.add_get(f"{base}/state", self._state)
        app.router.add_post(f"{base}/place", self._place)
        app.router.add_get(base + r"/{name:(\w+\.\w+)?}", self._file)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await asyncio.wrap_future(self._stop)
        await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if self._token:
            given = request.raw_path.split("/")[1].encode(errors="replace")
            if not secrets.compare_digest(given, self._token.encode()):
                raise web.HTTPForbidden(text="Open the whole address that activeloc printed.")
        elif not _is_loopback(request.host):  # another site's name, made to point here
            raise web.HTTPForbidden(text="Open this page as localhost.")
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            raise web.HTTPForbidden(text="Other sites may not use this page.")
        response = await handler(request)
        response.headers.update(HEADERS)
        return response

    async def _file(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(PAGE / (request.match_info["name"] or "index.html"))

    async def _state(self, request: web.Request) -> web.Response:
        try:
            after_s = float(request.query.get("after_s", "-inf"))
        except ValueError:
            raise web.HTTPBadRequest(text="after_s is a number") from None
        self.visited.set()
        return web.json_response(self._board.state(after_s), dumps=_dumps)

    async def _place(self, request: web.Request) -> web.Response:
        room = self._board.room
        if room is None:
            raise web.HTTPForbidden(text="Only a simulated room can be changed from here.")
        if request.content_type != "application/json":  # which another site's form cannot send
            raise web.HTTPUnsupportedMediaType
        try:
            wish = await request.json()
            talker, x_m, y_m = int(wish["talker"]), float(wish["x_m"]), float(wish["y_m"])
            placed = talker >= 0 and math.isfinite(x_m + y_m) and room.place(talker, x_m, y_m)
        except ValueError, TypeError, LookupError, OverflowError:
            raise web.HTTPBadRequest(text="Give an existing talker, x_m and y_m.") from None
        return web.json_response({"placed": bool(placed)})


def _is_loopback(authority: str) -> bool:
    try:
        host = urlsplit(f"//{authority}").hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _listen(address: str) -> socket.socket:
    try:
        parts = urlsplit(f"//:{address}" if address.isdigit() else f"//{address}")
        host, port = parts.hostname or "127.0.0.1", parts.port
        if parts.path or parts.username:
            raise ValueError
    except ValueError:
        raise InputError(
            f"--view-at takes HOST:PORT, as in 0.0.0.0:8765; not {address!r}"
        ) from None
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return socket.create_server((host, 0), family=family)
        raise InputError(f"cannot serve the page at {address}: {error.strerror}") from error
