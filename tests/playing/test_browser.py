import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import chamber
from chamber.playing.page import link_to

HOSTILE = "</script><u>{{ 7 }}&amp;"


@pytest.fixture(scope="module")
def chromium():
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (browser and (driver := shutil.which("chromedriver"))):
        pytest.skip("Chromium or its driver is not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    flags = ["headless", "disable-gpu", "disable-dev-shm-usage", "window-size=1280,1000"]
    flags += ["no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


class Page:
    def __init__(self, chromium):
        self.open, self._chromium = chromium.get, chromium

    def find(self, selector):
        return self._chromium.find_element("css selector", selector)

    def click(self, text):
        self._chromium.find_element("xpath", f"//button[starts-with(., '{text}')]").click()

    def type(self, keys):
        ActionChains(self._chromium).send_keys(keys).perform()

    def shows(self, selector, text):
        def holds(_):
            return text in " ".join(self.find(selector).text.split())

        WebDriverWait(self._chromium, 20, 0.02).until(holds, f"{selector} lacks {text!r}")


@pytest.fixture
def page(chromium):
    yield Page(chromium)
    errors = chromium.get_log("browser")
    chromium.get("about:blank")
    assert errors == []


def test_clicks_earn_food_on_fr_3_and_the_log_is_right(play, page, tmp_path):
    changes = {"schedule": "FR 3", "key": "left", "colour": "green", "hopper": "10 min"}
    protocol = chamber.protocol("variable-interval", {"end.rewards": 2}, **changes)
    played = play(protocol, out=tmp_path)
    page.open(played.address)
    page.shows("[data-port=left]", "green")
    page.find("[data-port=right]").click()
    page.shows("#events", "response on right (key was dark)")
    for pecks in 2, 3, 4:
        page.shows("#hopper", "no food")
        page.find("[data-port=left]").click()
        page.shows("#counts", f"responses {pecks}")
    page.shows("#counts", "rewards 1")
    page.shows("#hopper", "hopper food")
    page.shows("[data-port=left]", "dark")
    page.type("j")
    page.shows("[data-port=left]", "green")
    page.type("1" + Keys.ENTER + Keys.SPACE)
    page.shows("#counts", "responses 7 rewards 2")
    page.click("Jump")
    page.shows("#notice", "The session is over")

    played.result()
    run = chamber.read(tmp_path)
    assert run.responses.key.tolist() == ["right"] + ["left"] * 6
    assert run.responses.rewarded.tolist() == [False] + [False, False, True] * 2
    assert run.sessions[["food", "end_reason"]].values.tolist() == [[1200, "rewards"]]
    assert run.headers[0]["played_by_hand"]


def test_a_program_is_worked_from_its_start(play, page, program):
    played = play(program)
    page.open(played.address)
    page.shows("#states", "S.S.1 S1 S.S.2 S1 S.S.3 S1")
    page.shows("[data-port=left]", "withdrawn")
    page.click("START")
    page.shows("#states", "S.S.1 S2 S.S.2 S1 S.S.3 S2")
    page.click("Pause")
    page.shows("#run", "Play")
    page.shows("[data-port=left]", "available")
    page.shows("#shown", "Pellets 0")
    page.type("11")
    page.shows("#shown", "Pellets 1")
    while "cue on" not in (before := page.find("#events").text):
        page.type("j")
        WebDriverWait(page, 30, 0.02).until(lambda page: page.find("#events").text != before)
    page.shows("#states", "S.S.3 S5")
    page.type("j")
    page.shows("[data-port=left]", "available")
    page.click("K3")
    page.shows("#shown", "Pellets 2")
    page.click("End session")
    page.shows("#events", "session ends (stopped)")
    assert played.result().sessions[["pecks", "rewards"]].values.tolist() == [[2, 2]]


@pytest.mark.parametrize("saved", [False, True])
def test_a_log_is_replayed_and_its_names_stay_text(play, page, tmp_path, saved):
    protocol = chamber.protocol("concurrent-vi-vi", {"title": HOSTILE, "end.rewards": 5})
    run = chamber.simulate(protocol, birds=[HOSTILE[:12]], sessions=1, seed=1, out=tmp_path)
    third = run.events.query("event == 'reward'").time.iloc[2]
    if saved:
        chamber.play(tmp_path, out=(file := tmp_path / "a #1.html"))
        page.open(f"{tmp_path.as_uri()}/{link_to(file, third, HOSTILE)}")
        page.shows("#notice", HOSTILE)
    else:
        page.open(f"{play(tmp_path).address}#t={third}")
    page.shows("header", f"{HOSTILE} {HOSTILE[:12]}, session 1")
    page.shows("#counts", f"responses {(run.responses.time <= third).sum()} rewards 3")
    page.shows("#hopper", "hopper food")
    page.click("Jump")
    page.shows("#hopper", "no food")
    page.find("#slider").send_keys(Keys.END)
    page.shows("#counts", f"responses {len(run.responses)} rewards 5")
    page.find("#slider").send_keys(Keys.HOME)
    page.shows("#counts", "responses 0 rewards 0")
    page.click("100")
    page.type("p")
    page.shows("#counts", "rewards 5")
