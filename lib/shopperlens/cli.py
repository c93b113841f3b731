"""The command line. It reads flags and calls the library, which is imported only when needed."""

import argparse
import io
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from shopperlens.common.errors import InputError

_COLUMNS = {
    "customer": "who bought: a card, an ID or an e-mail",
    "item": "what was bought",
    "time": "when it was bought",
    "quantity": "how many",
    "amount": "what the line cost",
}
_OPTIONS = {
    "date_format": ("FORMAT", "how dates are written, such as '%%d/%%m/%%Y'"),
    "timezone": ("ZONE", "the shop's zone, such as Europe/Paris, for times that state a zone"),
    "decimal": ("MARK", "'.' or ',', for files where every number reads both ways"),
    "encoding": ("NAME", "the text encoding, such as cp1252 (default: detected)"),
    "sheet": ("NAME", "the workbook's sheet, or '*' for all that hold the table"),
    "exclude": ("FILE", "a list of customers who opted out"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"shopperlens: {message}. See '{self.prog} --help'.\n")


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    """The receipts, and the flags that say how to read them."""
    parser.add_argument(
        "receipts",
        metavar="RECEIPTS",
        help="a CSV, text, Excel or Parquet file, or a folder or quoted glob",
    )
    group = parser.add_argument_group(
        "reading the receipts",
        "Usual column names are recognised. '' says that there is no such column.",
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


def reading_options(flags: argparse.Namespace) -> dict[str, Any]:
    """Those flags, as the keyword arguments of the receipts readers."""
    return {name: getattr(flags, name) for name in (*_COLUMNS, "context", *_OPTIONS)}


def _check(flags: argparse.Namespace) -> None:
    from shopperlens.data.receipts import check_receipts

    print(check_receipts(flags.receipts, **reading_options(flags)))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="shopperlens",
        description="Who the shoppers are and when they shop, from their receipts.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    summary = "show how receipts are read, and which lines are left out"
    check = commands.add_parser("check", help=summary, description=f"{summary.capitalize()}.")
    add_reading_flags(check)
    check.set_defaults(run=_check)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the terminal cannot show
    flags = _parser().parse_args(arguments)
    try:
        flags.run(flags)
    except (InputError, OSError) as error:
        print(f"shopperlens: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("shopperlens: interrupted.", file=sys.stderr)
        return 130
    return 0
