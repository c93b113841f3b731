"""Which files of the library a piece of code imports."""

import ast
from pathlib import Path

import nbformat

ROOT = Path(__file__).parent.parent
LIB = ROOT / "lib"


def imported(code):
    names = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("shopperlens"):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    files = {LIB / f"{name.replace('.', '/')}.py" for name in names}
    if "shopperlens.demographics.baselines.baseline" in names:  # it looks through its folder
        files |= set((LIB / "shopperlens/demographics/baselines").glob("*.py"))
    return {file for file in files if file.exists()}


def closure(notebook, stop_at=()):
    cells = nbformat.read(notebook, as_version=4).cells
    waiting = imported("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
    found = set()
    while waiting:
        file = waiting.pop()
        found.add(file)
        if file.name not in stop_at:
            waiting |= imported(file.read_text(encoding="utf-8")) - found
    return found
