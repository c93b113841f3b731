"""A key for a fit, from all that it would read. A change to any of that gives another key.

A function of the notebook is its source, with every variable that it names. One of the library is
its name: DVC watches that code.
"""

import dis
import hashlib
import inspect
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import partial, wraps
from types import CodeType, FunctionType, LazyImportType, MethodType, ModuleType
from typing import Any

import joblib
import pandas as pd

_NO_EFFECT = ("device", "workers")  # on a result, beyond its rounding
_PYTHON_S_OWN = ("__annotate_func__", "__firstlineno__")  # what it adds to a class


def key_of(*things: object) -> str:
    """The same on every machine, for the things that the study's notebooks fit with."""
    return hashlib.sha256(repr(_recipe(things, ())).encode()).hexdigest()[:16]


def later[Made](make: Callable[[], Made]) -> Callable[[], Made]:
    """`make`, run when it is first needed, and again only if something that it reads changes."""
    made: dict[str, Made] = {}

    @wraps(make)
    def get() -> Made:
        if (key := key_of(make)) not in made:
            made.clear()
            made[key] = make()
        return made[key]

    return get


def _recipe(thing: Any, within: tuple[int, ...]) -> object:
    if id(thing) in within:  # a function that names itself
        return None
    part = partial(_recipe, within=(*within, id(thing)))
    match thing:
        case None | bool() | int() | float() | str() | range():
            return thing
        case list() | tuple():
            return [part(value) for value in thing]
        case dict():
            return [(part(k), part(v)) for k, v in thing.items() if k not in _NO_EFFECT]
        case pd.DataFrame() | pd.Series() | pd.Index():
            rows = pd.util.hash_pandas_object(thing).to_numpy().tobytes()
            return [*map(str, getattr(thing, "columns", []))], hashlib.sha256(rows).hexdigest()
        case LazyImportType():
            return part(thing.resolve())
        case ModuleType():
            return thing.__name__
        case partial():
            return part([thing.func, thing.args, thing.keywords])
        case MethodType():
            return part([thing.__func__, thing.__self__])
        case object(__wrapped__=inner):  # as by `later`
            return part(inner)
        case FunctionType() | type():
            return part(_definition(thing))
    if hasattr(type(thing), "recipe"):
        return part(thing.recipe)
    if is_dataclass(thing):
        return part([type(thing), {f.name: getattr(thing, f.name) for f in fields(thing)}])
    return joblib.hash(thing)


def _definition(code: Any) -> object:
    """What stands for a function or a class."""
    if code.__module__ != "__main__":  # the library's
        return [code.__qualname__, *_enclosed(code)]
    return _typed_class(code) if isinstance(code, type) else _typed_function(code)


def _typed_class(kind: type) -> object:
    """A notebook's class: its name, its bases, the methods that were typed, and its constants."""
    own = {name: value for name, value in vars(kind).items() if name not in _PYTHON_S_OWN}
    methods = [inspect.unwrap(m) for m in own.values() if inspect.isfunction(m)]
    typed = [m for m in methods if m.__code__.co_filename != "<string>"]  # not a dataclass's own
    constants = {name: v for name, v in own.items() if isinstance(v, int | float | str)}
    return [kind.__name__, kind.__bases__, typed, constants]


def _typed_function(function: FunctionType) -> object:
    """A notebook's function: its source less its spacing, and every value that it can read."""
    source = "".join(inspect.getsource(function).split())
    names = sorted({*_globals_named(function.__code__)} & {*function.__globals__})
    variables = [(name, function.__globals__[name]) for name in names]
    defaults = [function.__defaults__, function.__kwdefaults__]
    return [source, variables, _enclosed(function), defaults]


def _enclosed(code: Any) -> list[object]:
    """The values that a nested function takes from around it."""
    return [cell.cell_contents for cell in getattr(code, "__closure__", None) or ()]


def _globals_named(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_named(inner)
