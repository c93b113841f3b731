"""One clock for the benchmarks."""

import time
from collections.abc import Callable
from typing import Any


def timed(work: Callable[[], Any], again: bool = True) -> tuple[float, Any]:
    """Seconds and result. Quick work is run `again`, so that first-call costs do not count."""
    for _ in range(2):
        start = time.perf_counter()
        result = work()
        if (seconds := time.perf_counter() - start) > 5 or not again:
            break
    return seconds, result
