"""Serves the front panel to a browser on this computer."""

import json
import logging
import re
import secrets
import webbrowser
from concurrent.futures import Future, wait
from contextlib import suppress
from http import HTTPStatus
from math import inf
from queue import SimpleQueue
from threading import Thread
from time import monotonic, sleep
from typing import Any

from websockets import ConnectionClosed, Request, Response
from websockets.sync.server import ServerConnection, serve

RELOADING = 3.0
"""The seconds that a page has to come back, before its tab is taken to be closed."""
_POLL = 0.005
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
# Browsers open connections that they never use, and each would be logged as an error.
logging.getLogger("websockets").addHandler(logging.NullHandler())


class Server:
    """Serves one page. Over a WebSocket at the same address, it sends news and takes orders."""

    def __init__(self, page: str) -> None:
        self.orders = SimpleQueue[Any]()
        self.events: list[Any] = []
        self.status: dict[str, Any] = {}
        self.tabs: set[ServerConnection] = set()
        self._page, self._path = page, f"/?token={secrets.token_urlsafe(24)}"
        self._is_closing, self._left_at = False, inf

    def run(self, browser: bool, session: Future[Any] | None = None) -> None:
        """Serve until the `session` is done. Ctrl-C, or closing the tab, orders it to stop."""
        # There are no pings, so that a laptop that sleeps does not lose its session.
        waits: dict[str, Any] = {"ping_interval": None, "open_timeout": 2, "close_timeout": 1}
        with serve(self._talk, "127.0.0.1", 0, process_request=self._answer, **waits) as server:
            Thread(target=server.serve_forever, daemon=True).start()
            address = f"http://127.0.0.1:{server.socket.getsockname()[1]}{self._path}"
            with suppress(KeyboardInterrupt):
                print(f"The front panel is at {address}", flush=True)
                if browser:  # to open some browsers is to wait until they close
                    Thread(target=webbrowser.open, args=(address,), daemon=True).start()
                while self._is_wanted() and not (session and session.done()):
                    sleep(0.1)
            if session:
                self.orders.put({"do": "stop"})
                wait([session])
            self._is_closing, deadline = True, monotonic() + RELOADING
            while self.tabs and monotonic() < deadline:  # they are being sent the last news
                sleep(_POLL)

    def _is_wanted(self) -> bool:
        return bool(self.tabs) or monotonic() < self._left_at + RELOADING

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """Refuse a stranger, give the page, or let a WebSocket through."""
        host = ",".join(request.headers.get_all("Host"))
        if not (
            secrets.compare_digest(ascii(request.path), ascii(self._path))
            and _LOOPBACK.fullmatch(host)
            and request.headers.get_all("Origin") in ([], [f"http://{host}"])
        ):
            return connection.respond(HTTPStatus.FORBIDDEN, "Use the address that was printed.\n")
        if "Upgrade" in request.headers:
            return None
        response = connection.respond(HTTPStatus.OK, self._page)
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "text/html; charset=utf-8"
        response.headers["Content-Security-Policy"] = "frame-ancestors 'none'"
        return response

    def _talk(self, tab: ServerConnection) -> None:
        """Keep a tab up to date, and pass on its orders."""
        self.tabs.add(tab)
        told, count, is_last = None, 0, False
        with suppress(ConnectionClosed):
            while not is_last:
                is_last, status, events = self._is_closing, self.status, self.events[count:]
                if events or status != told:
                    tab.send(json.dumps({"status": status, "events": events}))
                    told, count = status, count + len(events)
                with suppress(TimeoutError, ValueError, RecursionError):
                    self.orders.put(json.loads(tab.recv(_POLL)))
        self._left_at = monotonic()
        self.tabs.remove(tab)
