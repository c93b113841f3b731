"""Batches of small non-negative least-squares problems: min x'Gx/2 - t'x over x >= 0.

Both solvers take `gram` (runs, rank, rank), `target` (runs, rank, problems) and the previous
solution `x`, which they may overwrite. A variable whose column is all zero keeps its value, so a
component that dies in one mode can come back.
"""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

MAX_PIVOT_RANK = 12  # the table of passive sets doubles with each component
_BLOCK_ROUNDS = 5  # nearly every problem settles within these; the rest may be cycling


def hals(gram: Tensor, target: Tensor, x: Tensor) -> Tensor:
    """One sweep of exact coordinate descent (Cichocki and Phan, 2009)."""
    scale = _diagonal(gram).reciprocal()
    coupling = torch.eye(gram.shape[1], dtype=x.dtype, device=x.device) - gram * scale
    pull = torch.mul(target, scale, out=torch.empty_like(x))
    rows = (part[:, :, None].unbind(1) for part in (x, pull, coupling))
    for row, own, others in zip(*rows, strict=True):
        torch.clamp_min(own.baddbmm_(others, x), 0, out=row)
    return x


def pivot(gram: Tensor, target: Tensor, x: Tensor) -> Tensor:
    """The exact solution by block principal pivoting (Kim and Park, 2011).

    Guess which variables are positive (the passive set), solve for them, and exchange every
    variable that breaks the optimality conditions. Problems that block exchanges leave unsettled
    exchange one variable a round, which cannot cycle. A passive set is a bit pattern.
    """
    runs, rank, problems = x.shape
    norms = _diagonal(gram).sqrt()  # variables are scaled so that the Gram diagonal is 1
    unit = gram.double() / norms / norms.mT
    ridge = _ridge(unit, torch.finfo(x.dtype).eps ** 0.5)  # towards the previous solution
    table = _passive_set_table(unit, ridge).to(x.dtype)
    pull = (target / norms).addcmul_(x, ridge.to(x.dtype) * norms).mT.reshape(-1, rank)
    places = torch.arange(rank, dtype=torch.int32, device=x.device)
    bits = (2**places).to(x.dtype)
    # A problem's `passive` is its matrix's number in the table: its run's first, plus its pattern.
    first = torch.arange(runs, dtype=torch.int32, device=x.device)[:, None] << rank
    passive = (first + (bits @ x.sign()).int()).flatten()

    def solve(passive: Tensor, pull: Tensor) -> Tensor:  # x where passive, the gradient elsewhere
        rows = torch.add(places, passive[:, None], alpha=rank)
        return embedding_bag(rows, table, mode="sum", per_sample_weights=pull)

    solution = latest = solve(passive, pull)
    unsettled = torch.arange(len(passive), device=x.device)
    for exchange in range(_BLOCK_ROUNDS + 4 * rank):
        wrong = -(latest.clamp_max(0).sign_() @ bits).int()  # the pattern of negative entries
        if x.is_cpu:  # a GPU would wait for this look, so it repeats the settled problems instead
            left = wrong.nonzero().squeeze(1)
            if not len(left):
                break
            unsettled, wrong = unsettled[left], wrong[left]
        if exchange >= _BLOCK_ROUNDS:
            wrong = wrong & -wrong  # only its lowest bit
        passive[unsettled] ^= wrong
        solution[unsettled] = latest = solve(passive[unsettled], pull[unsettled])
    kept = (passive.view(runs, 1, problems) >> places[:, None]).bitwise_and_(1)
    x.copy_(solution.view(runs, problems, rank).mT)
    return x.clamp_min_(0).mul_(kept).div_(norms)


def _ridge(gram: Tensor, size: float) -> Tensor:
    """`size` for each run whose Gram matrix is close to singular, and zero for the others."""
    factor, failed = torch.linalg.cholesky_ex(gram)
    sound = (failed == 0) & (factor.diagonal(dim1=1, dim2=2).amin(1) ** 2 > size)
    return size * (~sound).to(gram.dtype)[:, None, None]


def _passive_set_table(gram: Tensor, ridge: Tensor) -> Tensor:
    """For every run and passive set, the matrix that maps a target to its solution.

    Freeing one more variable is a rank-one update, so the table is built by doubling.
    """
    runs, rank, _ = gram.shape
    eye = torch.eye(rank, dtype=gram.dtype, device=gram.device)
    table = -eye.expand(runs, rank, rank)  # runs x (passive sets * rank) x rank
    for variable, column in enumerate((gram + ridge * eye).split(1, 1)):
        sets = table.unflatten(1, (-1, rank))
        image = (column[..., None] * sets).sum(2, keepdim=True)
        step = (eye[variable] - image) / image[..., variable, None]
        freed = torch.addcmul(sets, sets[..., variable, None], step)
        table = torch.cat([table, freed.flatten(1, 2)], 1)
    return table.flatten(0, 1)


def _diagonal(gram: Tensor) -> Tensor:
    diagonal = gram.diagonal(dim1=1, dim2=2)[..., None]
    return diagonal.masked_fill(diagonal < 1e-20, 1.0)


SOLVERS = {"hals": hals, "bpp": pivot}
