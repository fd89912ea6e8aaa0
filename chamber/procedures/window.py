"""A moving proportion."""


class Window:
    """The share of the last `size` entries that were true: 0.5 until there is one."""

    _recent: list[int]
    _next: int
    _seen: int
    _total: int

    def __init__(self, size: int) -> None:
        self._recent = [0] * size
        self.clear()

    def clear(self) -> None:
        self._next = self._seen = self._total = 0

    def add(self, entry: bool) -> None:
        slot = self._next
        if self._seen == len(self._recent):
            self._total -= self._recent[slot]
        else:
            self._seen += 1
        self._recent[slot] = int(entry)
        self._total += entry
        self._next = slot + 1 if slot + 1 < len(self._recent) else 0

    def mean(self) -> float:
        return self._total / self._seen if self._seen else 0.5
