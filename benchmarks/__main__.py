"""Run the benchmarks with one thread a library, and rewrite their tables in docs/speed.md.

Name `waits`, `fits`, `sweeps` or `calls` to run only those.
"""

import os
import re
import sys
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs/speed.md"


def beside_peer(row: dict) -> dict:
    """A comparison as the page shows it."""
    shown = {
        "Work": row["work"],
        "Peer": row["peer"],
        "Seconds": f"{row['ours_s']:.2f}",
        "Peer's": f"{row['peer_s']:.2f}",
        "Ratio": f"**{row['peer_s'] / row['ours_s']:.1f}x**",
    }
    if "ours_quality" in row:
        shown["Loss/peer's"] = f"{row['ours_quality']:.4f}/{row['peer_quality']:.4f}"
    return shown


def as_markdown(rows: list[dict]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "".join(f"|{'|'.join(cells)}|\n" for cells in lines)


def main(*parts: str) -> None:
    for library in ("OMP", "MKL", "OPENBLAS"):  # before any of them is loaded
        os.environ[f"{library}_NUM_THREADS"] = "1"
    for part in parts or ("waits", "fits", "sweeps", "calls"):
        rows = []
        for row in import_module(f"benchmarks.{part}").run():
            rows.append(beside_peer(row) if "peer_s" in row else row)
            print(*rows[-1].values(), sep=" | ", flush=True)
        page = PAGE.read_bytes().decode()
        place = rf"(?s)(?<=<!-- {part} -->\n).*?(?=<!-- end -->)"
        PAGE.write_bytes(re.sub(place, as_markdown(rows), page, count=1).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
