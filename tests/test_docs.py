"""Every `python` block, `toml` file and `chamber` command in the docs runs, in a page's order.

A block whose first line is `# name.toml` or `# name.py` is saved as that file. A `console`
block's lines that start with `$ chamber` are run; one that ends in `# exit N` must exit so.
"""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, cli, request):
    text, scope = page.read_text(encoding="utf-8"), {"__name__": "docs"}
    if "rig-data/" in text:
        (tmp_path / "rig-data").symlink_to(request.getfixturevalue("rig_data"))
    monkeypatch.chdir(tmp_path)
    for language, code in BLOCK.findall(text):
        if named := re.match(r"[#\\] ([\w-]+\.\w+)\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), scope)
        elif language == "console":
            for line in re.findall(r"^\$ (?:chamber|python3? start\.py) (.*)", code, re.MULTILINE):
                arguments, status = (
                    shlex.split(line, comments=True),
                    re.search(r"# exit (\d)", line),
                )
                if arguments != ["test"]:
                    result = cli(*arguments)
                    assert result.returncode == (int(status[1]) if status else 0), result.stderr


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
