"""Keeping thread pools out of each other's way."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold OpenBLAS to one thread, as a block or as a decorator.

    NumPy, SciPy and PyTorch each keep threads that spin after a call. A fit that alternates
    between them on small matrices is ten times slower for it. PyTorch keeps its threads.
    """
    with ThreadpoolController().select(internal_api="openblas").limit(limits=1):
        yield
