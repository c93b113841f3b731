"""One clock for the benchmarks."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PROGRAM = Path(sys.executable).with_name("shopperlens")
PATIENCE = 45  # seconds, after which no further run is started


def timed(work: Callable[[], Any], runs: int = 3) -> tuple[float, Any]:
    """The seconds of the quickest run, and the result. The first run pays for imports."""
    seconds: list[float] = []
    while len(seconds) < runs and sum(seconds) < PATIENCE:
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def shopperlens(*words: object) -> None:
    """Run a command as a user would, in a process of its own."""
    subprocess.run([PROGRAM, *map(str, words)], check=True, capture_output=True)
