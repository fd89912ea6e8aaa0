"""The public names. Everything else may change."""

from . import analysis as analysis, plots as plots, report as report, theory as theory
from .analysis.report.analyze import analyze as analyze
from .checking.auditing.audit import audit as audit
from .checking.check import check as check
from .config.errors import InputError as InputError, PluginError as PluginError
from .config.settings import Settings as Settings, derived as derived, state as state
from .config.units import (
    Amount as Amount,
    Count as Count,
    Duration as Duration,
    NonNegative as NonNegative,
    Positive as Positive,
    PositiveCount as PositiveCount,
    Probability as Probability,
    TrialCount as TrialCount,
)
from .controllers.controller import ProgramWarning as ProgramWarning
from .core.bird.agent import NEVER as NEVER, Agent as Agent
from .core.bird.side_preference import SidePreference as SidePreference
from .core.bird.view import COMPOUNDS as COMPOUNDS, STIMULI as STIMULI, View as View
from .core.box.chamber import Chamber as Chamber
from .core.port_settings import Colour as Colour, Key as Key
from .core.ports import (
    AMBER as AMBER,
    BLUE as BLUE,
    GREEN as GREEN,
    HOUSE as HOUSE,
    LEFT as LEFT,
    ORANGE as ORANGE,
    RED as RED,
    RIGHT as RIGHT,
    TOP as TOP,
    UNLIT as UNLIT,
    VIOLET as VIOLET,
    WHITE as WHITE,
    YELLOW as YELLOW,
    each as each,
)
from .core.procedure import Procedure as Procedure
from .core.roles import Roles as Roles
from .fitting.fit import fit as fit
from .fitting.recovery.recover import recover as recover
from .io.convert import convert as convert
from .io.run import Run as Run
from .playing.play import play as play
from .procedures.deck import Deck as Deck
from .procedures.pair import ChangeoverDelay as ChangeoverDelay, Pair as Pair
from .procedures.schedule import Schedule as Schedule, Wait as Wait
from .procedures.window import Window as Window
from .protocols.agents import agent as agent
from .protocols.program import ProposedRigWarning as ProposedRigWarning
from .protocols.protocol import Protocol as Protocol, protocol as protocol
from .reading import read as read
from .simulation.agent_check import check_agent as check_agent
from .simulation.problems import (
    StalledWarning as StalledWarning,
    UnstableWarning as UnstableWarning,
)
from .simulation.simulate import simulate as simulate
from .simulation.sweeps.sweep import sweep as sweep
from .version import __version__ as __version__
