"""Gives the codes of a program's lists their meanings, in a rig file's words."""

from collections.abc import Callable, Iterator

import numpy as np

from chamber.checking.saved.account import Account, Stream
from chamber.checking.saved.events import ALL, START, STOP, Event, Events, Match
from chamber.io.rig.wiring import FEEDERS, MAGAZINE

Meant = Iterator[tuple[Stream, str]]
Doubt = tuple[bool, bool]
"""Reasons against a stream, the weightier first."""


def meanings_of(account: Account, streams: list[Stream]) -> dict[Stream, list[str]]:
    """Give each event to streams that record it once between them."""
    events, streams = account.events, sorted(streams, key=lambda each: each.rows.site.min())
    meant: dict[Stream, list[str]] = {each: [] for each in streams}
    responses = list(_responses(account, streams))
    rewards = _rewards(events, streams, dict(responses))
    for stream, word in *responses, *rewards, *_lights(events, streams):
        if not any(each.split()[0] == word.split()[0] == "reward" for each in meant[stream]):
            meant[stream].append(word)
    for event, word in (START, "session_start"), (STOP, "session_end"):
        once = [e for e in streams if len(e.rows) <= len(account.sessions) and not meant[e]]
        for stream in _cover(event, once)[0][:1]:
            meant[stream].append(word)
    return meant


def _responses(account: Account, streams: list[Stream]) -> Meant:
    """Find the streams that record responses, and not only the few that brought food."""
    events = account.events

    def doubt(stream: Stream) -> Doubt:
        """Rank streams that come together, as a response's and a reward's do on FR 1."""
        site = account.sites[stream.rows.site.iloc[0]]
        return not site.answers, any(each in events.feeders for each in site.switches)

    for port, name in events.wiring.inputs.items():
        chosen, share = _cover(("R", int(port)), streams, doubt)
        for stream in chosen:
            if share >= 0.5 or not any(each.event in events.feeders for each in stream.matches):
                yield stream, f"code {name}" if name == MAGAZINE else f"peck {_word(name)}"


def _rewards(events: Events, streams: list[Stream], responses: dict[Stream, str]) -> Meant:
    """Find the streams that record food, preferring those that say which key earned it."""
    keys = {("R", port): _word(name) for port, name in events.wiring.keys.items()}
    earners = {
        stream: key
        for event, key in keys.items()
        for stream in streams
        if stream.event == event and f"peck {key}" in responses.values()
    }
    for feeder in events.feeders:
        spare = [each for each in streams if each not in responses]
        among = spare if _cover(feeder, spare)[1] >= ALL else streams
        chosen, share = _cover(feeder, [each for each in among if each in earners])
        if share >= ALL:
            yield from ((each, f"reward {earners[each]}") for each in chosen)
        else:
            chosen, share = _cover(feeder, among)
            yield from ((each, "reward") for each in chosen)
        if chosen:
            yield from ((each, "reward_end") for each in _whole(("OFF", feeder[1]), streams))


def _lights(events: Events, streams: list[Stream]) -> Meant:
    """Find the streams that record all of a light's onsets and offsets."""
    for port, output in events.wiring.wired_outputs.items():
        on, off = _whole(("ON", port), streams), _whole(("OFF", port), streams)
        if output.name not in FEEDERS and on and (off or ("OFF", port) not in events.moments):
            yield from ((each, f"light_on {_word(output.name)}") for each in on)
            yield from ((each, f"light_off {_word(output.name)}") for each in off)


def _word(name: str) -> str:
    return name.replace(" ", "_")


def _cover(
    event: Event, streams: list[Stream], doubt: Callable[[Stream], Doubt] | None = None
) -> tuple[list[Stream], float]:
    """Return streams that record `event` without overlap, and the share of it that they record."""

    def rank(stream: Stream, match: Match) -> tuple[float, Doubt, float]:
        doubts = doubt(stream) if doubt else (stream.event != event, event not in stream.beside)
        return -round(match.share, 1), doubts, match.lag

    found = [(each, match) for each in streams for match in each.matches if match.event == event]
    chosen, met, share = [], np.empty(0, np.int64), 0.0
    for stream, match in sorted(found, key=lambda each: rank(*each)):
        if np.isin(match.met, met).mean() <= 1 - ALL:
            chosen.append(stream)
            met, share = np.union1d(met, match.met), share + match.share
    return chosen, share


def _whole(event: Event, streams: list[Stream]) -> list[Stream]:
    """Return the streams that mean `event`, if they record all of it."""
    chosen, share = _cover(event, [each for each in streams if each.event == event])
    return chosen if share >= ALL else []
