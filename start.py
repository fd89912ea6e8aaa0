"""Runs the `chamber` command, or the tests, from a checkout: `python start.py --help`.

It keeps its own virtual environment in .venv, so that it needs only Python and pip.
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install this checkout, unless that has been done since its dependencies last changed."""
    key = hashlib.sha256(extras.encode() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    done = VENV / f"installed-{key[:16]}"
    if done.exists():
        return
    print(f"Installing into {VENV}; this takes a minute, once.", file=sys.stderr)
    if not PYTHON.with_name("pip" + PYTHON.suffix).exists():
        venv.create(VENV, with_pip=True)
    pip = [str(PYTHON), "-P", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f"{ROOT}{extras}"]):
        sys.exit("The installation failed; pip's message is above.")
    done.touch()


def main(arguments: list[str]) -> int:
    if sys.hexversion < 0x030E0000:
        sys.exit("operant-chamber needs Python 3.14 or newer.")
    if arguments[:1] == ["test"]:
        install("[dev]")
        on_all_cores = "-n", "auto", "--dist", "worksteal"
        return subprocess.call([PYTHON, "-m", "pytest", *on_all_cores, *arguments[1:]], cwd=ROOT)
    install("")
    # Without -P, Python would import files such as random.py from the user's folder.
    command = subprocess.Popen([PYTHON, "-P", "-m", "chamber", *arguments])
    signal.signal(signal.SIGTERM, lambda *_: command.terminate())
    while True:
        try:
            return command.wait()
        except KeyboardInterrupt:  # the command has it too, and is putting its logs in order
            continue


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
