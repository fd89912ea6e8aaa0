import ast
import graphlib
import re
from pathlib import Path

import chamber

ROOT = Path(__file__).resolve().parent.parent
SOURCE = sorted((ROOT / "chamber").rglob("*.py"))


def test_imports_follow_the_order_in_the_architectures_table():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ((?:`\w+`(?:, )?)+) \|", page, re.MULTILINE)
    order = re.findall(r"\w+", " ".join(rows))
    folders = {file.parent.name for file in (ROOT / "chamber").glob("*/__init__.py")}
    assert set(order) == folders
    upward = [
        (file.name, imported)
        for place, folder in enumerate(order)
        for file in (ROOT / "chamber" / folder).rglob("*.py")
        for imported in re.findall(r"from chamber\.(\w+)", file.read_text(encoding="utf-8"))
        if imported in order[place + 1 :]
    ]
    assert upward == []


def test_no_modules_import_each_other():
    files = {".".join(f.relative_to(ROOT).with_suffix("").parts): f for f in SOURCE}
    imports = {name: set() for name in files}
    for name, file in files.items():
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                named = {node.module, *(f"{node.module}.{each.name}" for each in node.names)}
                imports[name] |= named & files.keys()
    assert set(graphlib.TopologicalSorter(imports).static_order()) == set(files)


def test_every_public_name_can_be_imported():
    assert all(getattr(chamber, name) is not None for name in chamber.__all__)
