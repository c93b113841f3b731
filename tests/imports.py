"""Which modules of the library a piece of code imports."""

import ast
from pathlib import Path

ROOT = Path(__file__).parent.parent
LIB = ROOT / "lib"


def imported(code):
    """The dotted names within `shopperlens`, such as `data.tables.counts.Lines`."""
    names = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "relative imports would hide from the layout's tests"
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    return {name.partition(".")[2] for name in names if name.startswith("shopperlens.")}
