"""Takes a trial through its stages."""

from dataclasses import dataclass, field

from chamber.config.errors import InputError
from chamber.core.box.chamber import Chamber
from chamber.core.clock import FOREVER
from chamber.core.compile_hints import python_only
from chamber.procedures.concurrency import Changeover, Timers
from chamber.procedures.stages.running.lists import Cell, Counter, Lists
from chamber.procedures.stages.running.rule import END, FOOD, STAY, TIME, RunningRule, Wait
from chamber.procedures.stages.running.scene import Scene

MOST_MOVES_ON_ONE_TICK = 1000


@dataclass
class RunningStage:
    scene: Scene
    rules: list[RunningRule]
    choices: list[Cell]
    """The keys whose pecks are choices, even if no rule listens to them."""
    is_timed: bool
    """Whether any of its rules can be met by time alone."""


@dataclass
class Machine:
    """Runs the rules in the order of events that docs/stages-reference.md gives."""

    stages: list[RunningStage]
    between_trials: Scene
    lists: Lists
    counters: list[Counter]
    timers: Timers
    ports: list[Cell]
    """The cells that name ports."""
    corrects: bool
    changeover_key: Cell
    iti: Wait
    period: Cell

    changeover: Changeover = field(default_factory=Changeover)
    now: int = 0
    """The session's ticks in stages, without those of food."""
    visit: int = 0
    """The count of visits to stages, with a gap after each trial."""
    heeded: int = 0
    """The keys that the present stage listens to."""
    delayed: int = 0
    """Those of them that have a changeover delay."""
    earner: int = 0
    """The key whose peck last moved the trial on, and so earns any delayed food."""
    meals: int = 0
    """Rewards that the rules `on = "food"` have yet to count."""
    repeating: bool = False

    def start_session(self, box: Chamber) -> None:
        for cell in self.ports:
            cell.find_ports(box)
        self.lists.start()
        self.timers.start(box)
        self.changeover.start()
        self.now, self.repeating = 0, False

    def trial(self, box: Chamber) -> None:
        began = self._deal(box)
        stage, before, moves, tick = 0, END, 0, began
        while stage != END and not box.is_over:
            self._enter(box, stage, before)
            stage, before = self._stay(box, self.stages[stage]), stage
            moves, tick = moves + 1 if tick == box.clock.now else 0, box.clock.now
            if moves > MOST_MOVES_ON_ONE_TICK:
                _refuse_loop()
        rest = self.iti.draw(box, self.timers.schedules)
        if self.period.value > 0:
            left = began + box.clock.ticks(self.period.value) - box.clock.now
            rest = max(rest, box.clock.seconds(left))
        if rest > 0 and not box.is_over:
            box.enter_state(len(self.stages))
            self.between_trials.show(box, 0)
            box.iti(rest)

    def _deal(self, box: Chamber) -> int:
        """Give a new trial its rows and variables, and return its first tick."""
        if not self.repeating:
            self.lists.deal(box)
        self.lists.write(box)
        for counter in self.counters:
            counter.start_trial(box)
        if self.corrects:
            box.note_number("correction", self.repeating)
        self.between_trials.read_rows(box)
        self.repeating, self.earner, self.meals = False, 0, 0
        self.visit += 1
        return box.clock.now

    def _enter(self, box: Chamber, index: int, before: int) -> None:
        """Log a stage, light it, and put its rules in force."""
        stage = self.stages[index]
        box.enter_state(index)
        stage.scene.read_rows(box)
        stage.scene.show(box, 0)
        self.timers.clear()
        self.visit += 1
        heeded, delayed = int(self.changeover_key.value) & stage.scene.offered, 0
        for key in stage.choices:
            heeded |= int(key.value) & stage.scene.offered
        for rule in stage.rules:
            if rule.is_left_out():
                continue
            rule.read_rows(stage.scene)
            if rule.visit != self.visit - 1 or before == index == rule.home:
                rule.come_into_force(box, self.timers.schedules, self.now)
            rule.visit = self.visit
            self.timers.put_in_force(rule.slot)
            heeded |= max(rule.event, 0)
            delayed |= max(rule.event, 0) if rule.cod.value >= 0 else 0
        self.heeded, self.delayed = heeded, delayed

    def _stay(self, box: Chamber, stage: RunningStage) -> int:
        """Try the rules on each event, and then on any food that it brought, until one moves on."""
        to, event = STAY, TIME
        while True:
            move = self._try(box, stage, event)
            to = to if move == STAY else move
            if self.meals:
                self.meals, event = self.meals - 1, FOOD
            elif to != STAY or box.is_over:
                return to
            else:
                if event == FOOD:
                    stage.scene.show(box, 0)
                event = self._listen(box, stage)

    def _listen(self, box: Chamber, stage: RunningStage) -> int:
        """Let time pass up to the next timer, or to a peck that some rule must see."""
        ticks, wanted = self.timers.until_change(), 0
        for rule in stage.rules:
            if rule.visit == self.visit:
                ticks = min(ticks, rule.due_at - self.now)
                if rule.event > 0 and self.timers.schedules[rule.slot].heeds_pecks:
                    wanted |= rule.event
        began, changeover_key = box.clock.now, int(self.changeover_key.value)
        while True:
            key = box.peck_before(self.heeded, min(began + ticks, FOREVER))
            if key & changeover_key:
                self.changeover.now(box)
            elif key & self.delayed and not changeover_key:
                self.changeover.peck(box, key)
            if not key or key & wanted:
                break
        self.now += box.clock.now - began
        self.timers.run(box, box.clock.now - began)
        return key

    def _try(self, box: Chamber, stage: RunningStage, event: int) -> int:
        """Let each schedule count the event. Then those that are met act, until one moves on."""
        if event == TIME and not stage.is_timed:
            return STAY
        any_met = False
        for rule in stage.rules:
            rule.is_met = (
                rule.visit == self.visit
                and rule.counts(box, self.timers.schedules[rule.slot], event, self.now)
                and (
                    rule.cod.value <= 0
                    or event <= 0
                    or self.changeover.is_over(box, rule.cod.value)
                )
            )
            any_met |= rule.is_met
        if any_met:
            for rule in stage.rules:
                if rule.is_met and self._acts(box, stage, rule, event):
                    return int(rule.to.value)
        return STAY

    def _acts(self, box: Chamber, stage: RunningStage, rule: RunningRule, event: int) -> bool:
        """Draw a rule's chance, then note and feed. Say whether it moves the trial on."""
        schedule = self.timers.schedules[rule.slot]
        schedule.collect(box)
        rule.is_held = False
        if rule.chance.value >= 0 and not box.chance(rule.chance.value):
            return False
        for note in rule.notes:
            note.write(box)
        for counter in rule.counters:
            counter.add(box)
        self.repeating |= rule.repeat
        moves, key = rule.to.value != STAY, event if event > 0 else self.earner
        if moves:
            self.earner = key
        if rule.food.value >= 0 and not box.is_over:
            (self.between_trials if moves else stage.scene).show(box, box.keys)
            amount = rule.amount.value if rule.amount.value >= 0 else rule.food.value
            box.feed(rule.food.value, amount, schedule.earner(key))
            self.meals += 1
        return moves


@python_only
def _refuse_loop() -> None:
    raise InputError("no time passes in a loop of stages; wait for a peck or a time in one")
