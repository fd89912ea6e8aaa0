"""Chance without replacement."""

from numpy.random import Generator


class Deck:
    """Deals the numbers below `size` in random order, each once before any comes again."""

    _cards: list[int]
    _left: int

    def __init__(self, size: int) -> None:
        self._cards = list(range(size))
        self.shuffle()

    def shuffle(self) -> None:
        """Put back the cards that have been dealt."""
        self._left = len(self._cards)

    def deal(self, rng: Generator) -> int:
        if not self._left:
            self.shuffle()
        cards, pick = self._cards, int(rng.random() * self._left)
        self._left -= 1
        card = cards[pick]
        cards[pick] = cards[self._left]
        cards[self._left] = card
        return card
