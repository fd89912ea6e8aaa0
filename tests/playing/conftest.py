import json
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import SimpleQueue

import pytest
from websockets import ConnectionClosed
from websockets.sync.client import connect

import chamber
from chamber.playing import server

PROGRAM = r"""
^Lever = 1
^LeverOut = 1
^Pellet = 2
^Cue = 3
DIM A = 999
LIST V = 4", 7", 11", 20"

S.S.1,
S1, #START: ---> S2
S2, 0.01": ADD T ---> SX

S.S.2,
S1, #R^Lever: SET A(I) = T + 0.1; ADD I ---> SX
    #R2: SET A(I) = T + 0.2; ADD I ---> SX

S.S.3,
S1, #START: ON ^LeverOut; SHOW 1, Pellets, N ---> S2
S2, 2#R^Lever ! #K3: OFF ^LeverOut; ON ^Pellet; ADD N; SHOW 1, Pellets, N ---> S3
S3, 0.5": OFF ^Pellet; RANDD W = V ---> S4
S4, W#T: ON ^Cue ---> S5
S5, #R2: OFF ^Cue; IF N < 4 [@More, @Done]
        @More: ON ^LeverOut ---> S2
        @Done: ---> STOPSAVE
"""
RIG = """
inputs = { 1 = "left", 2 = "magazine" }
outputs = { 1 = "left lever", 2 = "pellet", 3 = "cue" }
"""


@pytest.fixture
def program(tmp_path):
    """FR 2 on a lever, or K3, brings a pellet. After an ITI, a head entry starts the next trial."""
    (tmp_path / "task.MPC").write_text(PROGRAM)
    (tmp_path / "box.toml").write_text(RIG)
    return chamber.protocol(tmp_path / "task.MPC", rig=tmp_path / "box.toml")


class Tab:
    """Does over the WebSocket what the page does."""

    def __init__(self, socket):
        self.socket, self.events, self.status = socket, [], {}

    def order(self, do, **more):
        self.socket.send(json.dumps({"do": do, **more}))

    def until(self, holds):
        while not holds():
            news = json.loads(self.socket.recv(60))
            self.status = news["status"]
            self.events += news["events"]

    def until_it_has(self, count, event):
        self.until(lambda: sum(row[1] == event for row in self.events) >= count)

    def start_paused(self):
        self.order("run")
        self.order("pause")
        self.until(lambda: self.status.get("started") and not self.status["running"])

    def peck(self, key):
        pecks = sum(row[1] == "peck" for row in self.events)
        self.order("peck", key=key)
        self.until_it_has(pecks + 1, "peck")

    def jump_to(self, event):
        """Jump until an event of this kind comes, or the session ends."""
        first = len(self.events)
        while "ended" not in self.status and all(row[1] != event for row in self.events[first:]):
            count = len(self.events)
            self.order("jump")
            self.until(lambda count=count: len(self.events) > count or "ended" in self.status)


class Played:
    """A call of `chamber.play` that is under way."""

    def __init__(self, address, call, stack):
        self.address, self.call, self._stack = address, call, stack

    def open_tab(self, **options):
        address = self.address.replace("http", "ws", 1)
        return Tab(
            self._stack.enter_context(connect(address, proxy=None, max_queue=None, **options))
        )

    def result(self):
        return self.call.result(60)

    def abandon(self):
        if not self.call.done():
            with suppress(OSError, ConnectionClosed), ExitStack() as self._stack:
                self.open_tab().order("stop")


@pytest.fixture
def play(monkeypatch):
    """Starts `chamber.play` on a thread."""
    addresses = SimpleQueue()
    monkeypatch.setattr(webbrowser, "open", addresses.put)
    monkeypatch.setattr(server, "RELOADING", 1.0)
    with ThreadPoolExecutor() as pool, ExitStack() as stack:

        def start(*arguments, **options):
            call = pool.submit(chamber.play, *arguments, **options)
            call.add_done_callback(lambda call: call.exception() and addresses.put(None))
            played = Played(addresses.get(timeout=60) or call.result(), call, stack)
            stack.callback(played.abandon)
            return played

        yield start
