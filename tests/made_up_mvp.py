"""Generated files in the layout of the ETNA authors' repository."""

import json

import numpy as np


def write_mvp(folder, **users):
    """`users` maps `test` and `train` to their numbers of users."""
    rng = np.random.default_rng(0)
    (folder / "data/raw").mkdir(parents=True, exist_ok=True)
    (folder / "data/preprd/mvp/new_user").mkdir(parents=True, exist_ok=True)
    companies = [f"{k},K{k},sector {k % 3},kind {k % 7}" for k in range(2, 30)]
    lines = ["company_idx,company_cd,cate_lg,cate_sm", "1,UNK,,", *companies]
    (folder / "data/raw/company_info.csv").write_text("\n".join(lines))
    for part, count in users.items():
        classes = rng.integers([2, 4, 2], size=(count, 3)) + np.array([0, 2, 6])
        stored = {
            "history": [
                [*rng.integers(1, 30, 8).tolist(), *(row + 2).tolist(), 0] for row in classes
            ],
            "label": np.eye(8, dtype=int)[classes].sum(axis=1).tolist(),
            "observed": [[1] * 8] * count,
        }
        (folder / "data/preprd/mvp/new_user" / part).write_text(json.dumps(stored))
