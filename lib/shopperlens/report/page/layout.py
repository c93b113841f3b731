"""The sections as one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterable
from pathlib import Path

import jinja2

from shopperlens.common.files import replacing
from shopperlens.data.reading.account import Account
from shopperlens.report.page.privacy import SMALLEST
from shopperlens.report.page.sections import Section, day, percent

PAGE = "report.html"


def write_page(folder: str | Path, account: Account, sections: Iterable[Section | None]) -> None:
    """Lay out the sections that there are. The template escapes every text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"percent": percent, "day": day}
    html = environment.get_template("page.html").render(
        account=account, sections=list(filter(None, sections)), smallest=SMALLEST
    )
    with replacing(Path(folder, PAGE)) as draft:
        draft.write_bytes(html.encode())
