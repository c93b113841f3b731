import ast
import re
import subprocess
import sys

import pytest

from exports import save
from imports import LIB
from shopperlens.cli import main


def test_check_prints_the_account(tmp_path, capsys):
    text = (
        "Who;What;When;Shop;N\n7;tea;03/02/2024;A;1\n8;jam;10/02/2024;B;-1\n9;jam;10/02/2024;B;1\n"
    )
    flags = "--customer-col Who --item-col What --time-col When --quantity-col N --context-col Shop"
    others = ["--date-format", "%d/%m/%Y", "--exclude", str(save(tmp_path, "9", "out.txt"))]
    assert main(["check", str(save(tmp_path, text)), *flags.split(), *others]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "Lines read 3 used 1 left out 2 1 of customers who opted out (row 4)" in shown
    assert "Dates 2024-02-03 to 2024-02-03 read as day first" in shown


def test_bad_input_is_one_message(tmp_path, capsys):
    assert main(["check", str(tmp_path / "none.csv")]) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "none.csv" in err


@pytest.mark.parametrize("arguments", [[], ["check"], ["chek", "a"], ["check", "a", "--colour"]])
def test_bad_flags_are_one_message(capsys, arguments):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_help_imports_nothing_heavy():
    script = (
        "import atexit, sys; from shopperlens.cli import main\n"
        "atexit.register(lambda: print({'numpy', 'pandas', 'pyarrow'} & set(sys.modules)))\n"
        "main(['check', '--help'])"
    )
    shown = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "--date-format" in shown.stdout
    assert shown.stdout.endswith("set()\n")


def test_advice_is_quoted_as_cmd_exe_needs_it():
    """There, single quotes are part of the value, and `%d/%` names a variable."""
    for_a_posix_shell = re.compile(r"--[a-z-]+ ('|\{\w+!r\})|(?<!\w)''|'\*'|%%?d/")
    for file in (LIB / "shopperlens").rglob("*.py"):
        for node in ast.walk(ast.parse(source := file.read_text("utf-8"))):
            if isinstance(node, ast.JoinedStr | ast.Constant) and "--" in ast.unparse(node):
                assert not for_a_posix_shell.search(ast.get_source_segment(source, node)), file


@pytest.mark.parametrize(
    ("form", "first"), [("dd/mm/yyyy", "2024-02-03"), ("mm/dd/yyyy", "2024-03-02")]
)
def test_the_advice_on_ambiguous_dates_settles_them(tmp_path, capsys, form, first):
    file = str(save(tmp_path, "Customer,Date\n7,03/02/2024 09:15\n8,04/05/2024 17:00\n"))
    assert main(["check", file]) == 1
    assert form in capsys.readouterr().err
    assert main(["check", file, "--date-format", form]) == 0
    assert f"{first} to" in capsys.readouterr().out


def test_an_interruption_in_the_middle_of_a_close_is_still_one_message():
    code = """
import signal, sys
from shopperlens import cli

class HalfClosed:
    def __del__(self):
        raise ValueError("Invalid operation on closed file")

def check(flags):
    writer = HalfClosed()
    signal.raise_signal(signal.SIGTERM)

cli._check = check
sys.exit(cli.main(["check", "sales.csv"]))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "shopperlens: interrupted.\n")
