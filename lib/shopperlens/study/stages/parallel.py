"""Independent jobs in parallel processes, one thread each."""

from collections.abc import Callable, Sequence

import joblib
from tqdm import tqdm

from shopperlens.common.threads import one_thread


def run_jobs[Result](
    jobs: Sequence[Callable[[], Result]], workers: int, title: str
) -> list[Result]:
    """The jobs' results in order, under a progress bar. They do not depend on `workers`.

    There are at most `workers` processes, and never more than cores. One means this process.
    """
    with one_thread(), joblib.parallel_config("loky", inner_max_num_threads=1):
        parallel = joblib.Parallel(
            n_jobs=min(workers, joblib.cpu_count()),
            batch_size=1,
            mmap_mode="c",  # large arrays are shared; SciPy and PyTorch refuse read-only ones
            return_as="generator",
        )
        results = parallel(joblib.delayed(job)() for job in jobs)
        return list(tqdm(results, title, total=len(jobs), unit="job", leave=False))
