"""Every `python` block, `toml` file and `chamber` command in the docs runs, in a page's order.

A block whose first line is `# name.toml` or `# name.py` is saved as that file. A `console`
block's lines that start with `$ chamber` are run; one that ends in `# exit N` must exit so. The
lines under a command must be what it prints, where `...` stands for any text. So must a `text`
block that follows a `python` block.
"""

import re
import shlex
import signal
import sys
import warnings
from pathlib import Path

import pytest

from chamber.checking.findings import ALL_NAMES
from chamber.cli import main

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ (?:chamber|python3? start\.py) (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, request, capsys):
    text, scope = page.read_text(encoding="utf-8"), {"__name__": "docs"}
    if "rig-data/" in text:
        (tmp_path / "rig-data").symlink_to(request.getfixturevalue("rig_data"))
    monkeypatch.chdir(tmp_path)
    printed = None
    for language, code in BLOCK.findall(text):
        if named := re.match(r"[#\\] ([\w-]+\.\w+)\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), scope)
        elif language == "text" and printed:
            assert_shows(printed, code)
        elif language == "console":
            for line, shown in COMMAND.findall(code):
                arguments = shlex.split(line, comments=True)
                status = re.search(r"# exit (\d)", line)
                if arguments != ["test"]:
                    ended = run_command(arguments)
                    out, err = capsys.readouterr()
                    assert ended == (int(status[1]) if status else 0), err
                    assert_shows(out + "\n" + err, shown)
        printed = capsys.readouterr().out


def run_command(arguments):
    """Run `chamber` in this process, so that commands share their imports. Return its status."""
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="default"):
        patch.setattr(sys, "argv", ["chamber", *arguments])
        patch.setattr(signal, "signal", lambda *_: None)
        with pytest.raises(SystemExit) as ended:
            main()
    return ended.value.code


def assert_shows(printed, shown):
    """Check that the shown pieces were printed, in their order, however the lines are wrapped."""
    rest = " ".join(printed.split())
    for piece in shown.split("..."):
        if piece := " ".join(piece.split()):
            _, found, rest = rest.partition(piece)
            assert found, f"The docs show:\n{piece}\n\nbut this is printed:\n{printed}"


def test_every_finding_is_named():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in ALL_NAMES if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}
