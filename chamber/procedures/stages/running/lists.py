"""Deals each trial a row of each list, and logs it."""

from math import isnan, prod

from chamber.core.box.chamber import Chamber
from chamber.procedures.deck import Deck


class Cell:
    """Holds a field's value in its list's present row. NaN stands for `false`."""

    value: float
    row: int
    numbers: list[float]
    words: list[str]
    """For each row, a variable's word or a port's name, or else no text."""

    def __init__(self, numbers: list[float], words: list[str]) -> None:
        self.numbers, self.words = numbers, words
        self.turn_to(0)

    def turn_to(self, row: int) -> None:
        self.row, self.value = row, self.numbers[row]

    def find_ports(self, box: Chamber) -> None:
        """Give each port that it names its number in this chamber."""
        for row in range(len(self.words)):
            if self.words[row] != "":
                self.numbers[row] = box.port(self.words[row])
        self.turn_to(self.row)


class Dealer:
    """Deals one list's rows to the cells that take their values from it."""

    cards: list[int]
    order: str
    cells: list[Cell]

    _each: int
    _deck: Deck
    _card: int
    _holds: int  # the trials for which the present row has yet to hold

    def __init__(self, cards: list[int], order: str, each: int) -> None:
        self.cards, self.order, self.cells, self._each = cards, order, [], each
        self._deck = Deck(len(cards))
        self.start()

    def start(self) -> None:
        self._deck.shuffle()
        self._card, self._holds = -1, 0

    def deal(self, box: Chamber) -> None:
        """Take a row for a new trial, unless the last one still holds."""
        if self._holds:
            self._holds -= 1
            return
        if self.order == "shuffled":
            card = self._deck.deal(box.rng)
        elif self.order == "random":
            card = int(box.rng.random() * len(self.cards))
        else:
            card = self._card + 1 if self._card + 1 < len(self.cards) else 0
        self._card, self._holds = card, self._each - 1
        self.turn_up(card)

    def turn_up(self, card: int) -> None:
        for cell in self.cells:
            cell.turn_to(self.cards[card])


class Note:
    """Logs a variable."""

    _name: str
    _cell: Cell

    def __init__(self, name: str, cell: Cell) -> None:
        self._name, self._cell = name, cell

    def write(self, box: Chamber) -> None:
        word = self._cell.words[self._cell.row]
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

    def __init__(self, dealers: list[Dealer], columns: list[Note]) -> None:
        self._dealers, self._columns = dealers, columns
        self._combinations = prod(len(each.cards) for each in dealers if each.order == "crossed")
        self._crossed = Deck(self._combinations)

    def start(self) -> None:
        for dealer in self._dealers:
            dealer.start()
        self._crossed.shuffle()

    def deal(self, box: Chamber) -> None:
        card = self._crossed.deal(box.rng) if self._combinations > 1 else 0
        for dealer in self._dealers:
            if dealer.order == "crossed":
                dealer.turn_up(card % len(dealer.cards))
                card //= len(dealer.cards)
            else:
                dealer.deal(box)

    def write(self, box: Chamber) -> None:
        for column in self._columns:
            column.write(box)
