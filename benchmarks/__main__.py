"""Run the benchmarks on one thread, and rewrite their tables in docs/speed.md.

Name `fits`, `sweeps` or `calls` to run only those.
"""

import os
import re
import sys
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs/speed.md"


def beside_peer(row: dict) -> dict:
    """A comparison as the page shows it."""
    return {
        "Work": row["work"],
        "Peer": row["peer"],
        "Ours (s)": f"{row['ours_s']:.2f}",
        "Peer (s)": f"{row['peer_s']:.1f}",
        "Ratio": f"**{row['peer_s'] / row['ours_s']:.1f}x**",
        "Our loss": f"{row['ours_quality']:.5f}",
        "Peer's loss": f"{row['peer_quality']:.5f}",
    }


def main(*parts: str) -> None:
    for library in ("OMP", "MKL", "OPENBLAS"):  # before any of them is loaded
        os.environ[f"{library}_NUM_THREADS"] = "1"
    from tabulate import tabulate

    for part in parts or ("calls", "fits", "sweeps"):  # children inherit the peak memory so far
        rows = []
        for row in import_module(f"benchmarks.{part}").run():
            rows.append(beside_peer(row) if "peer_s" in row else row)
            print(*rows[-1].values(), sep=" | ", flush=True)
        table = tabulate(rows, headers="keys", tablefmt="github", disable_numparse=True)
        place = rf"(?s)(?<=<!-- {part} -->\n).*?(?=<!-- end -->)"
        PAGE.write_bytes(re.sub(place, f"{table}\n", PAGE.read_bytes().decode(), count=1).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
