import subprocess
import sys

import pytest

from exports import save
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
