"""The manual's examples print what it shows, and its links lead somewhere."""

import doctest
import importlib
import re
import shlex

import pytest

from imports import LIB, ROOT
from shopperlens.cli import main

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("[rn]*/README.md"), *MANUAL]
NUMBER = r"\d[\d,]*(?:\.\d+)?"


def examples(page):
    """Each one's language, its code, and the output that is shown for it."""
    blocks = r"```(python|console)\n(.*?)```(?:\n```text\n(.*?)```)?"
    for language, code, shown in re.findall(blocks, page.read_text("utf-8"), re.DOTALL):
        if language == "console":
            yield language, *code.removeprefix("$ shopperlens").split("\n", 1)
        elif "pyspark" not in code and "Benchmark" not in code:  # those have tests of their own
            yield language, code, shown


def says(line, shown):
    """The same words, and the same figures but for another machine's rounding."""
    words = [re.sub(NUMBER, "0", text).split() for text in (line, shown)]
    found, wanted = (
        [float(figure.replace(",", "")) for figure in re.findall(NUMBER, text)]
        for text in (line, shown)
    )
    return words[0] == words[1] and found == pytest.approx(wanted, rel=0.03, abs=0.011)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        exec(next(examples(ROOT / "docs/report.md"))[1], {})
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in MANUAL if any(examples(p))], ids=lambda p: p.name)
def test_examples_print_what_is_shown(page, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    variables = {"__name__": "example"}
    for language, code, shown in examples(page):
        if language == "console":
            assert main(shlex.split(code)) == 0
        elif "to_csv" not in code:  # which made the folder
            exec(compile(code, page.name, "exec"), variables)
        printed = iter(capsys.readouterr().out.replace(str(folder), "...").splitlines())
        for wanted in shown.splitlines():
            assert wanted == "..." or any(says(line, wanted) for line in printed), (code, wanted)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_docstring_examples_hold():
    files = [file for file in LIB.rglob("*.py") if ">>>" in file.read_text(encoding="utf-8")]
    for file in files:
        module = importlib.import_module(".".join(file.relative_to(LIB).with_suffix("").parts))
        assert doctest.testmod(module).failed == 0, file.name
