"""Deals each trial a row of each list, and logs it."""

from math import isnan, prod

from chamber.core.box.chamber import Chamber
from chamber.procedures.deck import Deck


class Dealer:
    """Keeps one list's present row."""

    row: int
    cards: list[int]
    order: str

    _each: int
    _deck: Deck

    def __init__(self, cards: list[int], order: str = "listed", each: int = 1) -> None:
        self.row, self.cards, self.order, self._each = 0, cards, order, each
        self._deck = Deck(len(cards))

    def start(self) -> None:
        self._deck.shuffle()

    def deal(self, box: Chamber, trial: int) -> None:
        """Take a row for the session's `trial`, counted from 0 and without corrections."""
        if self._each > 1 and trial % self._each:
            return
        if self.order == "shuffled":
            card = self._deck.deal(box.rng)
        elif self.order == "random":
            card = int(box.rng.random() * len(self.cards))
        else:
            card = trial // self._each % len(self.cards)
        self.row = self.cards[card]


class Cell:
    """Gives a field's value in its list's present row. NaN stands for `false`."""

    dealer: Dealer
    numbers: list[float]
    words: list[str]
    """For each row, a variable's word or a port's name, or else no text."""

    def __init__(self, dealer: Dealer, numbers: list[float], words: list[str]) -> None:
        self.dealer, self.numbers, self.words = dealer, numbers, words

    @property
    def value(self) -> float:
        return self.numbers[self.dealer.row]

    def find_ports(self, box: Chamber) -> None:
        """Give each port that it names its number in this chamber."""
        for row in range(len(self.words)):
            if self.words[row] != "":
                self.numbers[row] = box.port(self.words[row])


class Note:
    """Logs a variable."""

    _name: str
    _cell: Cell

    def __init__(self, name: str, cell: Cell) -> None:
        self._name, self._cell = name, cell

    def write(self, box: Chamber) -> None:
        word = self._cell.words[self._cell.dealer.row]
        if word != "":
            box.note_word(self._name, word)
        elif not isnan(self._cell.value):
            box.note_number(self._name, self._cell.value)


class Counter:
    """Counts something within each trial, as a variable."""

    _name: str
    _count: int

    def __init__(self, name: str) -> None:
        self._name, self._count = name, 0

    def start_trial(self, box: Chamber) -> None:
        self._count = 0
        box.note_number(self._name, 0)

    def add(self, box: Chamber) -> None:
        self._count += 1
        box.note_number(self._name, self._count)


class Lists:
    """Deals from all the lists. The crossed ones share a deck of their combinations."""

    _dealers: list[Dealer]
    _columns: list[Note]
    _combinations: int
    _crossed: Deck
    _dealt: int

    def __init__(self, dealers: list[Dealer], columns: list[Note]) -> None:
        self._dealers, self._columns, self._dealt = dealers, columns, 0
        self._combinations = prod(len(each.cards) for each in dealers if each.order == "crossed")
        self._crossed = Deck(self._combinations)

    def start(self) -> None:
        for dealer in self._dealers:
            dealer.start()
        self._crossed.shuffle()
        self._dealt = 0

    def deal(self, box: Chamber) -> None:
        card = self._crossed.deal(box.rng) if self._combinations > 1 else 0
        for dealer in self._dealers:
            if dealer.order == "crossed":
                dealer.row = dealer.cards[card % len(dealer.cards)]
                card //= len(dealer.cards)
            else:
                dealer.deal(box, self._dealt)
        self._dealt += 1

    def write(self, box: Chamber) -> None:
        for column in self._columns:
            column.write(box)
