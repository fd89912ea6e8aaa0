import os
import subprocess
import sys

SHAPES = """
import chamber
from chamber.protocols.layers import built_in_protocols
from chamber.simulation.engine import sessions_shape
protocols = map(chamber.protocol, built_in_protocols())
pairs = {(type(each.phases[0].settings), type(each.agents()[0])) for each in protocols}
print(sorted(sessions_shape(*pair).name for pair in pairs))
"""


def test_one_process_finds_the_code_that_another_compiled():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", SHAPES], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second and b"SessionLoop" in first
