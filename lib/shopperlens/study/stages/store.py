"""Where fits are kept: the pipeline's in `results/`, and all others in a cache that git ignores."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from shopperlens.common.files import replacing

PIPELINE = "SHOPPERLENS_PIPELINE"  # set by `stages.run`, which alone writes the results
KEYS = "keys.json"  # in a stage's folder: the key of each fit that it stored


@dataclass
class Store:
    """One stage's view of one data set's files. Unless `publishing`, it writes only the cache."""

    project: Path
    dataset: str
    stage: str
    publishing: bool
    _keys: dict[str, str] = field(default_factory=dict)

    def path(self, name: str, stage: str = "", root: str = "results") -> Path:
        """Where this stage, or another, publishes a file."""
        return self.project / root / self.dataset / (stage or self.stage) / name

    def find(self, name: str, stage: str, key: str) -> Path | None:
        """The file that was made under that key, if there is one."""
        index = self.path(KEYS, stage)
        published = index.exists() and json.loads(index.read_bytes()).get(name) == key
        files = [self.path(name, stage)] if published else []
        return next((file for file in [*files, self._cached(name, key)] if file.exists()), None)

    def keep(self, name: str, stage: str, key: str, content: bytes) -> None:
        """Keep a file under its key. A stage publishes only its own."""
        if not self.publishing or stage != self.stage:
            return _write(self._cached(name, key), content)
        self._keys[name] = key
        self.publish(self.path(name), content)
        self.publish(self.path(KEYS), json.dumps(self._keys, indent=2).encode() + b"\n")

    def publish(self, path: Path, content: bytes) -> None:
        """Write one of the study's results, if this is the pipeline."""
        if self.publishing:
            _write(path, content)

    def _cached(self, name: str, key: str) -> Path:
        return self.project / ".cache" / self.dataset / f"{key}-{name}"


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
