"""Saved models: a versioned zip of JSON, NumPy arrays and Parquet tables, with no pickle."""

import io
import json
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import shopperlens
from shopperlens.common.errors import InputError

VERSION = 1
_HEADER = "shopperlens.json"
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_BROKEN_STATE = (AttributeError, KeyError, TypeError, ValueError)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a draft path that takes the place of `path` only if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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


def load(path: str | Path) -> Any:
    """Open a model, rhythms or segments that `save` wrote."""
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}. Name one that `save` wrote.")
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _rebuild(archive, path)
        except InputError:
            raise
        except _BROKEN_ZIP + _BROKEN_STATE as error:
            raise InputError(
                f"{path} is damaged or was not saved by shopperlens. Restore it, or fit again."
            ) from error


def _rebuild(archive: zipfile.ZipFile, path: str | Path) -> Any:
    def fetch(value: dict[str, Any]) -> Any:
        if list(value) != ["$member"]:
            return value
        buffer = io.BytesIO(archive.read(value["$member"]))
        return np.load(buffer) if value["$member"].endswith(".npy") else pd.read_parquet(buffer)

    header = archive.read(_HEADER)
    version = json.loads(header)["version"]
    if version > VERSION:
        raise InputError(
            f"{path} was saved by a newer shopperlens (format {version}; this one reads up to "
            f"{VERSION}). Upgrade shopperlens."
        )
    saved = json.loads(header, object_hook=fetch)
    return getattr(shopperlens, saved["kind"]).restore(saved["state"])
