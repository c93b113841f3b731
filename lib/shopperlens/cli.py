"""The command line. It reads flags and calls the library, which is imported only when needed."""

import argparse
import contextlib
import gc
import io
import logging
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from shopperlens.common.errors import InputError
lazy from shopperlens.data.reading.people.choosing import USUAL
lazy from shopperlens.data.receipts import check_receipts
lazy from shopperlens.report import inputs
lazy from shopperlens.report.listing import write_list
lazy from shopperlens.report.outputs import PAGE
lazy from shopperlens.report.scoring import write_scores
lazy from shopperlens.report.writing import write_report

_COLUMNS = {
    "customer": "who bought: a card, an ID or an e-mail",
    "item": "what was bought",
    "time": "when it was bought",
    "quantity": "how many",
    "amount": "what the line cost",
    "price": "what one unit cost",
    "discount": "what to take off the line",
    "order": "the order's number",
    "status": "marks the lines that were cancelled or refunded",
}
_OPTIONS = {
    "date_format": ("FORMAT", "how dates are written, such as dd/mm/yyyy"),
    "day_one": ("DATE", "the date of day 1, such as 2024-01-01, if days are numbered"),
    "timezone": ("ZONE", "the shop's zone, such as Europe/Paris, for times that state a zone"),
    "decimal": ("MARK", '"." or ",", for files where every number reads both ways'),
    "amounts": ("KIND", "line or order, for what each amount is of; negative if spending is"),
    "encoding": ("NAME", "the text encoding, such as cp1252 (default: detected)"),
    "sheet": ("NAME", 'the sheet of a workbook, or "*" for all that hold the table'),
    "exclude": ("FILE", "a list of customers who opted out"),
    "exclude_col": ("NAME", "that list's column of customers"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"shopperlens: {message}. See '{self.prog} --help'.\n")


def add_reading_flags(parser: argparse.ArgumentParser, optional: bool = False) -> None:
    """The receipts, and the flags that say how to read them."""
    parser.add_argument(
        "receipts",
        metavar="RECEIPTS",
        nargs="?" if optional else None,
        help="a CSV, text, Excel or Parquet file, or a folder or quoted glob",
    )
    group = parser.add_argument_group(
        "reading the receipts",
        'Usual column names are recognised. "" says that there is no such column.',
    )
    for role, meaning in _COLUMNS.items():
        group.add_argument(f"--{role}-col", dest=role, metavar="NAME", help=meaning)
    group.add_argument(
        "--context-col",
        dest="context",
        metavar="NAME",
        action="append",
        help="a column to keep, such as a category; repeat for more",
    )
    for name, (metavar, meaning) in _OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)
    group.add_argument(
        "--keep",
        action="append",
        choices=["guests", "strays", "totals", "spellings", "reversals"],
        help="lines that a guess would drop or change; repeat for more",
    )


def reading_options(flags: argparse.Namespace) -> dict[str, Any]:
    """Those flags, as the keyword arguments of the receipts readers."""
    return {name: getattr(flags, name) for name in (*_COLUMNS, "context", "keep", *_OPTIONS)}


def _check(flags: argparse.Namespace) -> None:
    print(check_receipts(flags.receipts, **reading_options(flags)))


def _report(flags: argparse.Namespace) -> None:
    reading = reading_options(flags)
    own = [flags.receipts, flags.demographics, flags.members_id, flags.attribute, *reading.values()]
    if flags.example and any(value is not None for value in own):
        raise InputError("--example takes no file and no flag for reading one. Leave it out.")
    if not flags.example and not flags.receipts:
        raise InputError("Name the receipts, or give --example.")
    names = ("out", "members_id", "members_sheet", "first_day", "confidence", "device")
    settings = {name: getattr(flags, name) for name in names}
    if flags.attribute:  # "" leaves out the usual ones
        usual = [] if "" in flags.attribute else [USUAL]
        settings["attributes"] = [*usual, *filter(None, flags.attribute)]
    receipts = inputs.example() if flags.example else flags.receipts
    report = write_report(receipts, flags.demographics, **settings, **reading)
    if not flags.example:
        print(report.account, *(f"{'Note':<11} {note}" for note in report.notes), "", sep="\n")
    print(f"Open {flags.out.expanduser().absolute() / PAGE}")


def _score(flags: argparse.Namespace) -> None:
    reading = reading_options(flags) | {
        "members_id": flags.members_id,
        "members_sheet": flags.members_sheet,
        "history": flags.history,
    }
    print(write_scores(flags.folder, flags.receipts, flags.demographics, flags.out, **reading))


def _list(flags: argparse.Namespace) -> None:
    names = ("folder", "out", "where", "top", "scores", "exclude", "exclude_col")
    print(write_list(**{name: getattr(flags, name) for name in names}))


def _count(text: str) -> int:
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")


def _probability(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a probability from 0 to 1")


def _add_files(parser: argparse.ArgumentParser, out: str, meaning: str) -> None:
    parser.add_argument("--out", metavar=out, type=Path, required=True, help=meaning)
    parser.add_argument("--demographics", metavar="FILE", help="a members' list")
    parser.add_argument(
        "--members-id-col", dest="members_id", metavar="NAME", help="its column of customers"
    )
    parser.add_argument("--members-sheet", metavar="NAME", help="its sheet, in a workbook")


def _add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the analysis", "The first choice is the default.").add_argument
    days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    add("--first-day", choices=days, default="Monday", type=str.title, help="of the week")
    meaning = "leave an attribute unknown below this probability (default: 0)"
    add("--confidence", metavar="P", type=_probability, default=0.0, help=meaning)
    add("--device", choices=["auto", "cpu", "cuda"], default="auto", help="where models are fitted")


def _add_list_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=Path, help="a folder that report wrote")
    add("--out", metavar="FILE", type=Path, required=True, help="the CSV or Parquet file to write")
    meaning = "an attribute, segment or stage and its values, as age=19-34,35-44; repeat for more"
    add("--where", metavar="NAME=VALUES", action="append", default=[], help=meaning)
    add("--top", metavar="N", type=_count, help="how many (default: all who are likelier than not)")
    add("--scores", metavar="FILE", type=Path, help="a later table that score wrote, to list from")
    for name in ("exclude", "exclude_col"):
        add(f"--{name.replace('_', '-')}", metavar=_OPTIONS[name][0], help=_OPTIONS[name][1])


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="shopperlens",
        description="Who the shoppers are and when they shop, from their receipts.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, run: Any, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        added.set_defaults(run=run)
        return added

    check = command("check", _check, "show how receipts are read, and which lines are left out")
    add_reading_flags(check)

    report = command("report", _report, "write a report, a row for every customer, and the models")
    report.add_argument("--example", action="store_true", help="use the Complete Journey data")
    _add_files(report, "DIR", "the folder to write")
    report.add_argument(
        "--attribute",
        metavar="NAME",
        action="append",
        help='a column of the members to add to the usual ones, which "" leaves out; repeatable',
    )
    add_reading_flags(report, optional=True)
    _add_settings(report)

    score = command("score", _score, "apply a report's models to later receipts, read the same way")
    score.add_argument("folder", metavar="DIR", type=Path, help="a folder that report wrote")
    _add_files(score, "FILE", "the CSV or Parquet file to write")
    meaning = "score these receipts alone, without the report's own"
    score.add_argument("--no-history", dest="history", action="store_false", help=meaning)
    add_reading_flags(score)

    _add_list_flags(command("list", _list, "write the customers likeliest to meet some conditions"))
    return parser


@contextlib.contextmanager
def _stoppable() -> Iterator[None]:
    """Treat every request to stop as Ctrl-C, so that the customers' temporary files are removed."""
    received = []

    def interrupt(number: int, _: object) -> NoReturn:
        received.append(number)
        sys.unraisablehook = lambda _: None  # a half-closed file would complain as it is dropped
        raise KeyboardInterrupt

    with contextlib.ExitStack() as undo:
        for stop in signal.Signals:
            asks_to_stop = stop.name in ("SIGINT", "SIGTERM", "SIGHUP")
            if asks_to_stop and signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
                undo.callback(signal.signal, stop, signal.signal(stop, interrupt))
        try:
            yield
        except Exception as error:  # DuckDB turns an interruption into an error of its own
            if received:
                raise KeyboardInterrupt from error
            raise


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the terminal cannot show
    if sys.stderr.isatty():  # someone is waiting, so say which step is running
        logging.basicConfig(format="%(message)s")
        logging.getLogger("shopperlens").setLevel(logging.INFO)
    flags = _parser().parse_args(arguments)
    try:
        with _stoppable():
            flags.run(flags)
    except (InputError, OSError) as error:
        print(f"shopperlens: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("shopperlens: interrupted.", file=sys.stderr)
        return 130
    return 0


def program() -> int:
    """`main`, as a process of its own.

    The imports make half a million objects that last to the end. Python would search them for
    garbage over and over, and once more as it exits, which is a tenth of a report's time.
    """
    gc.set_threshold(50_000)
    status = main()
    gc.freeze()
    return status
