"""The public names. Everything else may change."""

from . import analysis as analysis, plots as plots, report as report, theory as theory
from .apparatus.chamber import Chamber as Chamber
from .birds.agent import NEVER as NEVER, Agent as Agent
from .birds.load import agent as agent
from .birds.side_preference import SidePreference as SidePreference
from .birds.view import STIMULI as STIMULI, View as View
from .checking.check import check as check
from .converting.convert import convert as convert
from .errors import InputError as InputError, PluginError as PluginError
from .events.words import (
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
from .fitting.fit import fit as fit
from .logs.run import Run as Run
from .parts.settings import Settings as Settings, derived as derived, state as state
from .parts.units import (
    Colour as Colour,
    Count as Count,
    Duration as Duration,
    Key as Key,
    NonNegative as NonNegative,
    Positive as Positive,
    PositiveCount as PositiveCount,
    Probability as Probability,
)
from .planning.recover import recover as recover
from .procedures.controller import ProgramWarning as ProgramWarning
from .procedures.parts.deck import Deck as Deck
from .procedures.parts.pair import Pair as Pair
from .procedures.parts.schedule import Schedule as Schedule, Wait as Wait
from .procedures.parts.window import Window as Window
from .procedures.procedure import Procedure as Procedure
from .protocols.program import ProposedRigWarning as ProposedRigWarning
from .protocols.protocol import Protocol as Protocol, protocol as protocol
from .reading.read import read as read
from .simulation.agent_check import check_agent as check_agent
from .simulation.mishaps import StalledWarning as StalledWarning, UnstableWarning as UnstableWarning
from .simulation.simulate import simulate as simulate
from .sweeps.sweep import sweep as sweep
from .version import __version__ as __version__
