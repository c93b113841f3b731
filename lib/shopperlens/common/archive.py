"""Saved models: a versioned zip of JSON, NumPy arrays and Parquet tables, with no pickle."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import shopperlens
from shopperlens.common.errors import InputError
from shopperlens.common.files import replacing

VERSION = 3
_HEADER = "shopperlens.json"
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_BROKEN_STATE = (AttributeError, KeyError, TypeError, ValueError)


def save(path: str | Path, kind: str, state: dict[str, Any]) -> None:
    """Write `state`: JSON values, with numeric arrays and data frames at any depth.

    `kind` is the public name of the class whose `restore(state)` rebuilds the object.
    """
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:

        def put_aside(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            buffer = io.BytesIO()
            if isinstance(value, pd.DataFrame):
                name = f"{len(archive.filelist)}.parquet"
                value.to_parquet(buffer)
            else:
                name = f"{len(archive.filelist)}.npy"
                np.save(buffer, value, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(name), buffer.getvalue())
            return {"$member": name}

        header = json.dumps({"version": VERSION, "kind": kind, "state": state}, default=put_aside)
        archive.writestr(zipfile.ZipInfo(_HEADER), header)


def load(path: str | Path, kind: Any = None) -> Any:
    """Open a model, rhythms or segments that `save` wrote. `kind` is a class of your own."""
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}. Name one that `save` wrote.")
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _rebuild(archive, path, kind)
        except InputError:
            raise
        except _BROKEN_ZIP + _BROKEN_STATE as error:
            raise InputError(
                f"{path} is damaged or was not saved by shopperlens. Restore it, or fit again."
            ) from error


def _rebuild(archive: zipfile.ZipFile, path: str | Path, kind: Any) -> Any:
    def fetch(value: dict[str, Any]) -> Any:
        if list(value) != ["$member"]:
            return value
        buffer = io.BytesIO(archive.read(value["$member"]))
        return np.load(buffer) if value["$member"].endswith(".npy") else pd.read_parquet(buffer)

    header = archive.read(_HEADER)
    refuse_newer(json.loads(header)["version"], path)
    saved = json.loads(header, object_hook=fetch)
    name = saved["kind"]
    if kind is None and name not in shopperlens.__all__:
        raise InputError(
            f"{path} holds a {name}, which is not one of shopperlens's own classes. Import that "
            f"class, and open the file with shopperlens.load(path, {name})."
        )
    return (kind or getattr(shopperlens, name)).restore(saved["state"])


def refuse_newer(version: int, path: str | Path) -> None:
    """Refuse a file of a format that this release does not know."""
    if version > VERSION:
        raise InputError(
            f"{path} was saved by a newer shopperlens (format {version}; this one reads up to "
            f"{VERSION}). Upgrade shopperlens."
        )
