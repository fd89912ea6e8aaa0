"""A fixed number of places in memory."""

SLOTS = 24


class Slots:
    """Gives each thing an index. When all are taken, that of the one longest unmet is reused."""

    lights: list[int]
    colours: list[int]
    met: list[int]
    meetings: int
    used: int
    is_new: bool
    """Whether the thing last looked for had no index."""

    def __init__(self) -> None:
        self.lights, self.colours, self.met = [0] * SLOTS, [0] * SLOTS, [0] * SLOTS
        self.meetings, self.used, self.is_new = 0, 0, False

    def find(self, lights: int, colours: int) -> int:
        """Return the index of the thing that these two numbers describe."""
        self.meetings += 1
        oldest = 0
        for slot in range(self.used):
            if self.lights[slot] == lights and self.colours[slot] == colours:
                self.met[slot], self.is_new = self.meetings, False
                return slot
            if self.met[slot] < self.met[oldest]:
                oldest = slot
        slot = self.used if self.used < SLOTS else oldest
        self.lights[slot], self.colours[slot], self.met[slot] = lights, colours, self.meetings
        self.used, self.is_new = min(self.used + 1, SLOTS), True
        return slot
