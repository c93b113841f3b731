"""The models that `params.yaml` names."""

from importlib import import_module
from pkgutil import iter_modules

from shopperlens.common.errors import InputError
from shopperlens.demographics import baselines, contenders
from shopperlens.demographics.model import Model


def model_named(name: str) -> type[Model]:
    """The class of that name, less any remark after a comma."""
    for package in (baselines, contenders):
        for file in iter_modules(package.__path__):
            module = import_module(f"{package.__name__}.{file.name}")
            if found := getattr(module, name.partition(",")[0], None):
                return found
    raise InputError(
        f"No file in demographics/baselines or contenders defines {name!r}. Check params.yaml."
    )


def in_a_sentence(name: str) -> str:
    """A model's name with its remark in brackets, since a comma would read as two names.

    >>> in_a_sentence("SVD, reweighted"), in_a_sentence("ETNA")
    ('SVD (reweighted)', 'ETNA')
    """
    kind, _, remark = name.partition(", ")
    return f"{kind} ({remark})" if remark else kind
