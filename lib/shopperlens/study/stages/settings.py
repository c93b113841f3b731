"""A data set's settings: `params.yaml`, then its own entry there, then a reader's changes."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml

from shopperlens.common.errors import InputError


def read_settings(
    project: Path, dataset: str, changes: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data set's entry, and all the settings. `changes` is such as `{"splits.folds": 3}`."""
    params = yaml.safe_load((project / "params.yaml").read_bytes())
    entries = {**params.pop("datasets"), **params.pop("fetched", {})}
    if dataset not in entries:
        raise InputError(f"params.yaml has no data set {dataset!r}, only {list(entries)}.")
    entry = entries[dataset]
    for section, own in entry.pop("settings", {}).items():
        params[section] |= own
    for path, value in changes.items():
        *sections, name = path.split(".")
        place = params
        for section in sections:
            place = place.get(section) if isinstance(place, dict) else None
        if not isinstance(place, dict) or name not in place:
            raise InputError(
                f"params.yaml has no setting {path!r}. Name one as in {{'splits.folds': 3}}."
            )
        place[name] = deepcopy(value)
    return entry, params
