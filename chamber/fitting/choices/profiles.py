"""How far a parameter can stray from the maximum, if the others make up for it as they can."""

from collections.abc import Collection
from math import inf, sqrt

import numpy as np

from chamber.fitting.choices.search import Search
from chamber.fitting.parameters import moved

Intervals = dict[str, tuple[float, float]]

_MOST_TURNS = 60


def intervals(search: Search, z: float, names: Collection[str]) -> Intervals:
    """Find the values whose profile log likelihood is within z² / 2 of the best.

    Profiles sometimes come upon a better maximum, and then they are drawn again.
    """
    for _ in range(4):
        before, found = search.best_score, {}
        for index, each in enumerate(search.parameters):
            if each.name in names:
                low, high = (each.value(_edge(search, index, way, z)) for way in (-1, 1))
                found[each.name] = low, high
        if search.best_score < before + 0.01:
            break
        search.climb(search.best_point)
    return found


def profile(search: Search, name: str, value: float) -> float:
    """Find the best score with one parameter held at `value`."""
    index = [each.name for each in search.parameters].index(name)
    start = moved(search.best_point, index, search.parameters[index].place(value))
    return search.climb(start, held=index)[1]


def _edge(search: Search, index: int, way: int, z: float) -> float:
    """Find where a profile, going down (-1) or up (1), has fallen far enough, or else ends.

    It steps out along the ridge until a place is too deep, and then closes in between that
    (`outer`) and the last good one (`inner`). Each climb starts from the last good top, so that
    the ridge is not lost, as it would be by a root finder's long jumps.
    """
    end = float(search.ends[index, int(way > 0)])
    peak, centre = search.best_score, search.best_point[index]

    def depth(score: float) -> float:
        """Turn a score into standard errors from the peak."""
        return sqrt(2 * max(peak - score, 0.0))

    lowest = peak - z * z / 2
    good = (each for each in search.scored if each[1] > lowest)
    point, score = max(good, key=lambda each: way * each[0][index])
    inner, inner_depth = point[index], depth(score)
    outer, outer_depth = way * inf, inf
    step, trend = 8 / sqrt(search.choices), np.zeros(len(point))
    for turn in range(_MOST_TURNS):
        if way * (end - inner) < 1e-9:
            return end
        gap = abs(outer - inner)
        if gap == inf:
            place = inner + way * min(step, abs(end - inner))
        elif gap < 1e-3:  # a cliff, unless the long step to `outer` had lost the ridge
            place = outer
        else:
            share = (z - inner_depth) / (outer_depth - inner_depth) if turn < 4 else 0.5
            place = inner + way * gap * min(max(share, 0.1), 0.95)

        ahead = np.clip(point + trend * (place - inner), *search.ends.T).tolist()
        starts = [moved(each, index, place) for each in (point, ahead)]
        start = max(starts, key=search.score) if starts[0] != starts[1] else starts[0]
        top, score = search.climb(start, held=index)

        if abs(depth(score) - z) < 0.02:
            return centre + (place - centre) * z / depth(score)
        if depth(score) < z:
            trend = np.subtract(top, point) / (place - inner)
            point, inner, inner_depth = top, place, depth(score)
            step = max(abs(inner - centre) * min(z / (inner_depth + 1e-9) - 1, 2), step / 10)
            outer = way * inf if place == outer else outer
        elif place == outer:
            break
        else:
            outer, outer_depth = place, depth(score)
    return end if abs(outer) == inf else outer
