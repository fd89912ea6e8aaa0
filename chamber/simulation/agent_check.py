"""`chamber.check_agent`: puts a plug-in pigeon through its paces."""

import copy

from chamber.config import plugins
from chamber.config.errors import PluginError
from chamber.config.settings import same
from chamber.core.box.chamber import Chamber
from chamber.core.clock import Clock
from chamber.core.ports import GREEN, HOUSE, LEFT, RED, RIGHT, TOP, each
from chamber.core.procedure import Procedure
from chamber.core.tape import shared
from chamber.protocols.protocol import protocol
from chamber.simulation import engine
from chamber.simulation.engine_choice import compare_engines, compiles
from chamber.simulation.plan import Plan
from chamber.simulation.study import AgentLike, flock
from chamber.simulation.subject import Subject


class Assortment(Procedure):
    """A little of all that a bird may meet: any set of keys, colours, delays, omissions."""

    compiled = True

    def trial(self, box: Chamber) -> None:
        keys = 1 + int(box.rng.random() * (TOP | LEFT | RIGHT))
        if box.chance(0.3):
            box.light(keys & LEFT, RED)
            box.light(keys & RIGHT, GREEN)
        box.peck_within(keys, 5.0)
        box.dark(keys)
        box.light(HOUSE)
        box.wait(box.rng.exponential(2.0) if box.chance(0.5) else 0.0)
        if box.chance(0.5):
            box.feed(1.0, amount=int(box.rng.random() * 4))
        box.dark(HOUSE)


def check_agent(agent: AgentLike) -> None:
    """Raise `PluginError` if `agent` breaks a rule that simulating or fitting relies on."""
    table = {"procedure": Assortment, "sessions": 2, "end": {"trials": 200}}
    plan = Plan(protocol(table), seed=1)
    bird = flock(plan.protocol, agent, None)[0]
    name = plugins.reference_to(type(bird))
    first, second = (engine.on_simpy(Subject(plan, bird, 1)) for _ in range(2))
    if first.error:
        raise first.error
    if not same(first.batch.events, second.batch.events):
        raise PluginError(
            f"{name} gives two logs for one seed. Take chance only from the `rng` given to "
            "`pause`, and keep state in fields, not in globals or class attributes"
        )
    if not _weighs_purely(first.subject):
        raise PluginError(f"{name}: `weights` must change only `out`, and take no chances")
    if compiles(bird):
        compare_engines(plan, bird, engine.sessions_shape(Assortment, type(bird)))


def _weighs_purely(subject: Subject) -> bool:
    bird = subject.agent
    sessions = subject.prepare(Clock(0.01), 0, 0, shared([0]))
    sessions.box.light(LEFT | RIGHT)
    pecker = sessions.apparatus.pecker
    before, answers = copy.deepcopy(vars(bird)), []
    for _ in range(2):
        pecker.weigh(LEFT | RIGHT)
        answers.append([pecker.weights[key] for key in each(LEFT | RIGHT)])
    return same(before, vars(bird)) and answers[0] == answers[1]
