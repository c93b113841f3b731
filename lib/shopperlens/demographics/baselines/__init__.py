"""Models to beat. Any class in a file here can be named under `baselines` in `params.yaml`."""

from importlib import import_module
from pkgutil import iter_modules

from shopperlens.common.errors import InputError
from shopperlens.demographics.model import Model


def baseline(name: str) -> type[Model]:
    """The class of that name."""
    for file in iter_modules(__path__):
        if found := getattr(import_module(f"{__name__}.{file.name}"), name, None):
            return found
    raise InputError(f"No file in {__name__} defines {name!r}. Check `baselines` in params.yaml.")
