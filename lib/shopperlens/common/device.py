"""Where tensors live."""

from functools import cache

import torch

from shopperlens.common.errors import InputError


def resolve_device(device: str) -> torch.device:
    """Turn `auto`, `cpu` or `cuda` into a torch device that this machine can use."""
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"device is {device!r}. Use auto, cpu or cuda.")
    usable = device != "cpu" and torch.cuda.is_available() and _gpu_runs()
    if device == "cuda" and not usable:
        raise InputError(
            "device is 'cuda', but PyTorch has no GPU that it can use. Use auto or cpu."
        )
    return torch.device("cuda" if usable else "cpu")


@cache
def _gpu_runs() -> bool:
    """PyTorch calls a card available even if it was built with no code for it."""
    try:
        return bool(torch.ones(2, device="cuda").sum().item() == 2)
    except RuntimeError, AssertionError:
        return False
