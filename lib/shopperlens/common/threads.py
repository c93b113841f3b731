"""One thread for each call into a numerical library."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold the numerical libraries that are loaded to one thread, as a block or as a decorator.

    Our matrices are small. A second thread gains a fifth at most on a quiet machine, and loses up
    to threefold when a core is busy. One thread also gives the same digits on any number of cores.
    """
    with ExitStack() as undo:
        if torch := sys.modules.get("torch"):  # it overrides limits that are set from outside
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        undo.enter_context(threadpool_limits(1))
        yield
