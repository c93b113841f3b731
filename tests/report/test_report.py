"""`shopperlens report` from end to end, as a user runs it."""

import html
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from planted_shop import shop

pytestmark = pytest.mark.slow
COMMAND = [Path(sys.executable).with_name("shopperlens"), "report"]
FLAGS = "--demographics members.csv --customer-col 007 --exclude out.txt --context-col aisle"
FLAGS += " --attribute pet"
ODD = {"item 5": "<b>tea</b>", "item 34": "=1+1", "item 25": "$5 deal$", "item 4": "우유"}


def run(folder, arguments):
    return subprocess.run(
        [*COMMAND, *arguments.split()], cwd=folder, capture_output=True, encoding="utf-8"
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An export whose ID column is called 007, and its report in `out`."""
    folder = tmp_path_factory.mktemp("shop")
    receipts, members = shop()
    receipts.loc[receipts["customer"].isin(members.query("gender == 'F'").index[:9]), "item"] += "!"
    receipts["item"] = receipts["item"].replace(ODD)
    receipts["customer"] = receipts["customer"].str.replace("c", "0042")
    members = members.rename(index=lambda name: name.replace("c", "0042"))
    members["pet"] = ["ferret"] * 3 + ["=2+2", "<script>", "<script>"] * 59
    receipts = receipts.rename(columns={"customer": "007"})
    receipts.to_csv(folder / "sales.csv", index=False)
    receipts.sample(frac=1, random_state=0).to_csv(folder / "shuffled.csv", index=False)
    members.to_csv(folder / "members.csv")
    (folder / "out.txt").write_text("004200100\n")
    done = run(folder, f"sales.csv {FLAGS} --out out")
    assert done.returncode == 0, done.stderr
    return folder


def test_the_page_finds_what_was_planted_and_names_nobody(folder):
    page = (folder / "out" / "report.html").read_text("utf-8")
    findings = html.unescape(page.partition("<ul>")[2].partition("</ul>")[0])
    assert re.search(r"2 segments.*Weekdays.*Saturday", findings)
    assert "The segments differ in gender:" in findings
    assert "helps to tell gender and age." in findings
    assert not re.search(r"0042\d|ferret|item \d+!|(sales|members)\.csv|<script|https?:", page)
    assert folder.name not in page


def test_the_table_has_everyone_as_typed_but_the_opt_out(folder):
    table = pd.read_csv(folder / "out" / "customers.csv", dtype=str, index_col="customer")
    assert table.index.tolist() == [f"0042{k:05}" for k in range(240) if k != 100]
    assert table["pet"].iloc[:5].tolist() == ["ferret"] * 3 + ["'=2+2", "<script>"]


def test_shuffling_lines_changes_nothing(folder):
    assert run(folder, f"shuffled.csv {FLAGS} --out shuffled").returncode == 0
    for name in ("report.html", "customers.csv"):
        assert (folder / "shuffled" / name).read_bytes() == (folder / "out" / name).read_bytes()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_names_as_typed_and_fetches_nothing(folder):
    from playwright.sync_api import sync_playwright

    address, fetched = (folder / "out" / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(address)
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width
        text = page.inner_text("body")
        assert all(name in text for name in [*ODD.values(), "<script>"])
        assert page.locator(".columns i").first.bounding_box()["height"] > 10
    assert fetched == [address]


def test_an_input_error_is_one_message_and_spoils_nothing(folder):
    sales = pd.read_csv(folder / "sales.csv", dtype=str)
    gender = pd.read_csv(folder / "members.csv", dtype=str, index_col=0)["gender"]
    sales.assign(aisle=sales["007"].map(gender)).to_csv(folder / "restated.csv", index=False)
    before = contents(folder / "out")
    done = run(folder, f"restated.csv {FLAGS} --out out")
    messages = done.stderr.splitlines()
    assert (done.returncode, len(messages)) == (1, 1)
    assert "'aisle' restates the attribute 'gender'" in messages[0]
    assert contents(folder / "out") == before


def has_lines_on_disk(temporary, out):
    """`score` puts them in the temporary folder, and a small report only in its draft."""
    return any(temporary.rglob("*.parquet")) or any(out.glob(".*/**/*.parquet"))


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize(
    "command", [f"report sales.csv {FLAGS} --out out", "score out sales.csv --out s.csv"]
)
def test_an_interruption_spoils_nothing(folder, tmp_path, stop, command):
    before = contents(folder / "out")
    with subprocess.Popen(
        [COMMAND[0], *command.split()],
        cwd=folder,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(
            getattr(signal, stop), signal.SIG_DFL
        ),  # if we run under nohup
    ) as process:
        while not has_lines_on_disk(tmp_path, folder / "out") and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(getattr(signal, stop))
        shown = process.stderr.read()
    assert process.returncode == 130
    assert shown.endswith(b"shopperlens: interrupted.\n")
    assert b"Traceback" not in shown
    assert contents(folder / "out") == before
    assert not list(tmp_path.rglob("shopperlens-*"))


def test_with_only_twelve_customers_and_dates_the_rest_is_done(folder):
    shutil.copytree(folder / "out", folder / "again")
    sales = pd.read_csv(folder / "sales.csv", dtype=str)
    sales.loc[sales["007"] < "004200012", ["007", "time"]].to_csv(folder / "few.csv", index=False)
    (folder / "nobody.txt").write_text("004299999\n")
    assert (
        run(folder, "few.csv --customer-col 007 --exclude nobody.txt --out again").returncode == 0
    )
    page = html.unescape((folder / "again" / "report.html").read_text("utf-8"))
    assert "No members' list was given" in page
    assert "All customers" in page
    assert not re.search(r"\b\d customers", page)
    assert len(pd.read_csv(folder / "again" / "customers.csv")) == 12
    assert not (folder / "again" / "demographics.shopperlens").exists()


def test_the_wheel_carries_all_that_the_report_needs(folder, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site := tmp_path / "site", "zip")
    script = "import shopperlens.cli as cli; print(cli.__file__); raise SystemExit(cli.main())"
    shown = subprocess.check_output(
        [sys.executable, "-c", script, "report", *f"sales.csv {FLAGS} --out installed".split()],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(site)},
        encoding="utf-8",
    )
    assert shown.startswith(str(site))
    assert contents(folder / "installed") == contents(folder / "out")
