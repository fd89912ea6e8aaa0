"""Any experiment that can be written as stages, rules and lists."""

from chamber.config.settings import derived
from chamber.core.box.chamber import Chamber
from chamber.core.box.setup import ChamberSetup
from chamber.core.compile_hints import python_only
from chamber.core.procedure import Procedure
from chamber.core.roles import Roles
from chamber.procedures.stages.design import END, Design
from chamber.procedures.stages.file import StagesFile
from chamber.procedures.stages.mistakes import refuse_mistakes
from chamber.procedures.stages.roles import roles_of
from chamber.procedures.stages.running.build import Builder
from chamber.procedures.stages.running.machine import Machine
from chamber.procedures.stages.variables import Variables


class Stages(StagesFile, Procedure):
    """A trial starts in the first stage, whose rules bring food or move it to another."""

    compiled = True

    machine: Machine = derived()
    names: list[str] = derived()
    words: list[tuple[str, str]] = derived()

    def __post_init__(self) -> None:
        design = Design(self)
        self.values = design.values  # without those that only other phases use
        variables = Variables(design)
        self.machine = Builder(design, variables).machine()
        self.names, self.words = variables.names, variables.words

    @property
    def variables(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self.names)

    @python_only
    def _roles_in(self, chamber: ChamberSetup) -> Roles:
        design = Design(self, chamber.resolution)
        refuse_mistakes(design, chamber)
        return roles_of(design, chamber.named_keys)

    def _states(self) -> list[str]:
        return [*self.stages, END]

    def _noted_words(self) -> list[tuple[str, str]]:
        return self.words

    def start_session(self, box: Chamber) -> None:
        self.machine.start_session(box)

    def trial(self, box: Chamber) -> None:
        self.machine.trial(box)
