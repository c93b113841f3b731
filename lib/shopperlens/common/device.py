"""Where tensors live."""

import torch

from shopperlens.common.errors import InputError


def resolve_device(device: str) -> torch.device:
    """Turn `auto`, `cpu` or `cuda` into a torch device that this machine has."""
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"device is {device!r}. Use auto, cpu or cuda.")
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("device is 'cuda', but PyTorch sees no GPU here. Use auto or cpu.")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")
