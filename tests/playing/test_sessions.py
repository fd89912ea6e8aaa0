import http.client
import os
import random
import re
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pandas as pd
import pytest
from scenarios import assert_same_runs, story
from websockets import InvalidStatus
from websockets.sync.client import connect

import chamber
from chamber import NEVER, Agent, InputError


def fixed_ratio(**end):
    return chamber.protocol("variable-interval", {"end": end}, schedule="FR 3")


def fed_back(run, **changes):
    """The session that a bird gets by making this one's responses."""
    header, pecks = run.headers[0], run.events.query("event == 'peck'")
    script = [
        (t, 1 << header["ports"].index(key)) for t, key in zip(pecks.time, pecks.key, strict=True)
    ]

    class Scripted(Agent):
        pecks_dark_keys = True

        def pause(self, view, rng):
            return next((t - view.now for t, _ in script if t > view.now), NEVER / 2)

        def weights(self, view, out):
            out[dict(script)[view.now]] = 1.0

    protocol = chamber.protocol(header["protocol"], changes)
    return chamber.simulate(
        protocol, Scripted, birds=header["bird"], sessions=1, seed=header["seed"]
    )


@pytest.mark.parametrize("name", ["concurrent-vi-vi", "delayed-matching", "autoshaping-8s", ""])
def test_feeding_the_responses_back_gives_the_same_log(play, program, name):
    protocol = chamber.protocol(name or program, {"end.time": "10 h"})
    played, chance = play(protocol, seed=5), random.Random(1)
    tab = played.open_tab()
    tab.order("run")
    for _ in range(100):  # with no wait, so that presses fall among the timers however they will
        tab.order("peck", key=chance.choice(["left", "top", "right"] if name else ["left"]))
        tab.order(chance.choice(["run", "pause", "jump", "speed"]), speed=100)
    tab.order("stop")
    run = played.result()
    assert run.sessions.pecks[0] == 100
    again = fed_back(run, **{"end.time": run.sessions.duration[0]})
    pd.testing.assert_frame_equal(*(each.events.iloc[:-1] for each in (run, again)))


def test_a_programs_responses_and_pulses_give_the_same_log_and_data_file(play, program, tmp_path):
    played = play(program, out=tmp_path / "hand")
    tab = played.open_tab()
    tab.start_paused()
    assert tab.status["signals"] == ["START", "magazine", "K3"]
    tab.order("send", signal="K3")
    tab.until_it_has(1, "reward")
    for _ in range(3):
        tab.jump_to("light_on")  # the cue
        tab.jump_to("light_on")  # the lever
        tab.peck("left")
        tab.peck("left")
    tab.jump_to("session_end")
    run = played.result()
    assert run.sessions[["rewards", "pecks", "end_reason"]].values.tolist() == [[4, 6, "program"]]
    (sent,) = run.headers[0]["sent_by_hand"]
    again = fed_back(run, **{"operator.pulses": [{"k": 3, "at": sent["time"]}]})
    pd.testing.assert_frame_equal(run.events, again.events)
    again.save(tmp_path / "again")
    ours, theirs = (tmp_path / each / "hand_session-001.medpc" for each in ("hand", "again"))
    assert ours.read_bytes() == theirs.read_bytes()


@pytest.mark.parametrize("name", ["concurrent-vi-vi", ""])
def test_a_bird_that_is_only_watched_does_just_what_it_does_in_a_run(play, program, name):
    protocol = chamber.protocol(name or program, {"end.rewards": 4})
    played = play(protocol, "stay-switch", seed=3)
    tab = played.open_tab()
    tab.start_paused()
    tab.jump_to("session_end")
    assert_same_runs(played.result(), chamber.simulate(protocol, "stay-switch", sessions=1, seed=3))


def test_a_person_takes_over_from_the_bird_and_hands_back(play):
    played = play(fixed_ratio(rewards=2), "random", seed=1)
    tab = played.open_tab()
    tab.order("run")
    tab.order("swap")
    tab.order("pause")
    tab.order("jump")
    tab.until(lambda: tab.status.get("notice"))
    tab.peck("right")
    tab.order("swap")
    tab.jump_to("session_end")
    run = played.result()
    pecks = run.events.query("event == 'peck'")
    assert pecks.time.min() > 60 and pecks.detail.iloc[0] == "dark" and pecks.value.sum() == 6
    assert run.headers[0]["played_by_hand"] and run.headers[0]["agent"]["name"] == "random"


def test_a_jump_lands_on_the_next_thing_that_the_apparatus_does(play):
    def trial(self, box):
        box.wait(200)
        box.wait(100)
        box.peck_within(chamber.LEFT, 500)

    protocol = {"procedure": type("Slow", (chamber.Procedure,), {"trial": trial})}
    tab = play(protocol | {"end": {"trials": 5}}).open_tab()
    tab.start_paused()
    for time in 300, 800, 1100:
        tab.order("jump")
        tab.until(lambda time=time: tab.events[-1][0] >= time)
        assert tab.status["time"] == tab.events[-1][0] == time


def test_a_jump_passes_over_pulses_that_the_panel_does_not_show(play, tmp_path):
    (tmp_path / "sync.MPC").write_text(
        'S.S.1, S1, 1": ON 9 ---> S2\n S2, 1": OFF 9 ---> S1\n'
        'S.S.2, S1, #START: ---> S2\n S2, 30": ON 1 ---> S3\n S3, #R1: ---> STOPSAVE'
    )
    (tmp_path / "box.toml").write_text('inputs = { 1 = "left" }\noutputs = { 1 = "left" }')
    tab = play(tmp_path / "sync.MPC", rig=tmp_path / "box.toml").open_tab()
    tab.start_paused()
    tab.order("jump")
    tab.until_it_has(1, "light_on")
    assert tab.status["time"] == 30
    tab.order("jump")
    tab.until(lambda: tab.status["notice"])
    assert 90 <= tab.status["time"] <= 91


def test_one_of_the_birds_is_played_with_its_own_design(play):
    birds = {"A": {}, "B": {"settings": {"schedule": "VT yoked to A"}}}
    protocol = chamber.protocol(
        {"extends": "variable-interval", "end": {"rewards": 2}, "birds": birds}
    )
    played = play(protocol, subject="B", seed=2)
    tab = played.open_tab()
    tab.start_paused()
    tab.jump_to("session_end")
    master = chamber.simulate(protocol, birds="A", sessions=1, seed=2)
    times = (
        each.events.query("event == 'reward'").time.tolist() for each in (played.result(), master)
    )
    assert next(times) == next(times)


def test_the_log_is_kept_when_the_tab_is_closed_but_a_reload_goes_on(play, tmp_path):
    played = play(fixed_ratio(rewards=9), out=tmp_path)
    for pecks in 1, 2:
        tab = played.open_tab()
        tab.start_paused()
        tab.until_it_has(pecks - 1, "peck")
        tab.peck("left")
        tab.socket.close()
    played.result()
    run = chamber.read(tmp_path)
    assert run.sessions[["pecks", "end_reason"]].values.tolist() == [[2, "stopped"]]
    assert run.headers[0]["played_by_hand"] and run.headers[0]["synthetic"]
    with pytest.raises(InputError, match="never overwritten"):
        chamber.play(fixed_ratio(rewards=9), out=tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_the_command_keeps_the_log_when_it_is_interrupted(tmp_path):
    command = [sys.executable, "-m", "chamber", "play", "variable-interval", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search("http(.*)", process.stdout.readline())[1]
            with connect(f"ws{address}", proxy=None, max_queue=None) as socket:
                socket.send('{"do": "run"}')
                socket.send('{"do": "peck", "key": "top"}')
                while '"peck"' not in socket.recv(60):
                    continue
                process.send_signal(signal.SIGTERM)
                assert process.wait(60) == 0
        finally:
            process.kill()
    assert len(story(chamber.read(tmp_path / "logs"), "peck")) == 1


def test_a_session_that_never_began_leaves_no_log(play, program, tmp_path):
    played = play(program, out=tmp_path / "logs")
    played.open_tab().order("stop")
    assert played.result() is None and not (tmp_path / "logs").exists()


def test_a_fault_in_the_procedure_is_shown_and_raised(play):
    broken = type("Broken", (chamber.Procedure,), {"trial": lambda self, box: box.wait(-1)})
    played = play({"procedure": broken, "end": {"trials": 1}})
    tab = played.open_tab()
    tab.order("run")
    tab.until(lambda: "ended" in tab.status)
    assert "0 seconds or more" in tab.status["ended"]
    with pytest.raises(InputError, match="0 seconds or more"):
        played.result()


def test_orders_that_make_no_sense_change_nothing(play):
    tab = play(fixed_ratio(rewards=1)).open_tab()
    tab.start_paused()
    for text in "", "[", "3", "null", '{"do": []}', '{"do": "peck", "key": ["left"]}':
        tab.socket.send(text)
    tab.order("peck", key="hopper")
    tab.order("speed", speed=1000)
    tab.order("send", signal="K1")
    tab.order("swap")
    tab.peck("left")
    assert [row[2] for row in tab.events if row[1] == "peck"] == ["left"]
    assert tab.status["speed"] == 1 and tab.status["by_hand"]


def test_only_the_printed_address_is_answered_and_only_from_its_own_origin(play):
    played = play(fixed_ratio(rewards=1))
    parts = urlsplit(played.address)
    own = f"/?{parts.query}"

    def status(path, **headers):
        connection = http.client.HTTPConnection(parts.hostname, parts.port)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    assert parts.hostname == "127.0.0.1"
    assert status(own) == status(own, Origin=f"http://{parts.netloc}") == 200
    for path in "/", "/?token=", own[:-1], f"{own}x", f"/panel.html?{parts.query}":
        assert status(path) == 403
    for origin in "http://lab.example", "null", "http://127.0.0.1":
        assert status(own, Origin=origin) == 403
        with pytest.raises(InvalidStatus, match="403"):
            played.open_tab(origin=origin)
    assert status(own, Host="lab.example") == 403
    with pytest.raises(InvalidStatus, match="403"), connect(f"ws://{parts.netloc}/", proxy=None):
        pass


def test_a_replay_is_of_the_session_that_is_asked_for(tmp_path):
    chamber.simulate(fixed_ratio(rewards=1), birds=["P1", "P2"], sessions=2, out=tmp_path / "logs")
    chamber.play(tmp_path / "logs", subject="P2", session=2, out=tmp_path / "one.html")
    assert "P2, session 2" in (tmp_path / "one.html").read_text(encoding="utf-8")
    for options, cause in [
        ({"subject": "P3"}, "no subject 'P3'"),
        ({"session": 3}, "no session '3'"),
        ({"agent": "random"}, "goes with a protocol"),
        ({"out": tmp_path / "one.html"}, "never overwritten"),
    ]:
        with pytest.raises(InputError, match=cause):
            chamber.play(tmp_path / "logs", **options)
    with pytest.raises(InputError, match="is a folder"):
        chamber.play("variable-interval", out=tmp_path / "two.html")
    with pytest.raises(InputError, match="did you mean 'variable-interval'"):
        chamber.play("variable-intervl")
