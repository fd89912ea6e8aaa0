"""The last few responses, for schedules that judge a response by those before it."""

from numpy.random import Generator


class Recent:
    """Holds the last `size` whole numbers that were added."""

    _values: list[int]
    _added: int

    def __init__(self, size: int) -> None:
        self._values, self._added = [0] * size, 0

    def clear(self) -> None:
        self._added = 0

    def add(self, value: int) -> None:
        self._values[self._added % len(self._values)] = value
        self._added += 1

    @property
    def is_full(self) -> bool:
        return self._added >= len(self._values)

    @property
    def oldest(self) -> int:
        """The value that the next one will push out, once it is full."""
        return self._values[self._added % len(self._values)]

    def holds(self, value: int) -> bool:
        found = False
        for index in range(min(self._added, len(self._values))):
            found = found or self._values[index] == value
        return found

    def rank(self, value: int, rng: Generator) -> float:
        """Return where `value` stands among the values held, from 0 to 1.

        Chance breaks ties, and spreads each rank over its share. So the result is uniform for a
        value that is drawn as they were, however few are held.
        """
        held, below, equal = min(self._added, len(self._values)), 0, 0
        for index in range(held):
            below += self._values[index] < value
            equal += self._values[index] == value
        return (below + (equal + 1) * rng.random()) / (held + 1)
