"""The output folder: our files are replaced together or not at all, and no other is touched."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from shopperlens.common.errors import InputError
from shopperlens.common.files import checksum, move_all, replacing
from shopperlens.data.reading.formats.files import find_files

LEDGER = ".shopperlens-files"  # the checksum and name of each file that the last run wrote
_IGNORE, _DRAFT, _LOCK = ".gitignore", ".shopperlens-draft-", "lock"


@contextmanager
def publishing(out: Path, names: Sequence[str]) -> Iterator[Path]:
    """Give an empty folder. If the block succeeds, what it wrote there, which is among `names`,
    takes the place of the last run's files in `out`."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    _ours(out, names)
    _require_ignored(out, names)
    with ExitStack() as cleanup:
        if not out.exists():
            out.mkdir(parents=True)
            cleanup.callback(lambda: None if any(out.iterdir()) else out.rmdir())
        work = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix=_DRAFT, dir=out)))
        cleanup.enter_context(FileLock(work / _LOCK))
        if any(_in_use(draft) for draft in out.glob(f"{_DRAFT}*") if draft != work):
            raise InputError(
                f"{out} is in use by another report. Wait for it, or give another --out."
            )
        (work / _IGNORE).write_text("*\n")
        new, old = work / "new", work / "old"
        new.mkdir()
        old.mkdir()
        yield new

        (new / LEDGER).write_text("".join(f"{_entry(file)}\n" for file in sorted(new.iterdir())))
        if not (out / _IGNORE).exists():
            shared = any(not entry.name.startswith(_DRAFT) for entry in out.iterdir())
            ignored = [f"/{name}" for name in (*names, LEDGER, _IGNORE)] if shared else ["*"]
            (new / _IGNORE).write_text("\n".join(ignored) + "\n")
        moves = [(file, old / file.name) for file in _ours(out, names)]
        move_all(moves + [(file, out / file.name) for file in sorted(new.iterdir())])
    for draft in out.glob(f"{_DRAFT}*"):
        if not _in_use(draft):  # its run was killed
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def revising(out: Path, name: str) -> Iterator[Path]:
    """Give a draft that takes the place of one of our files, which then still counts as ours."""
    ledger, before = out / LEDGER, _entry(out / name)
    with replacing(out / name) as draft:
        yield draft
    if ledger.is_file():
        with replacing(ledger) as draft:
            draft.write_text(ledger.read_text().replace(before, _entry(out / name)))


def _in_use(draft: Path) -> bool:
    """Whether a run holds the draft's lock. The system frees a lock when its process ends."""
    if not (draft / _LOCK).exists():
        return False
    try:
        with FileLock(draft / _LOCK, timeout=0):
            return False
    except Timeout:
        return True


def keep_apart(source: str | Path, outputs: list[Path]) -> None:
    """Refuse to write over an input, or where the next run would take it for one."""
    read, folder = {file.resolve() for file in find_files(source)}, Path(source).expanduser()
    for output in map(Path.resolve, outputs):
        if output in read or output.is_relative_to(folder.resolve()):
            raise InputError(f"{output} would be part of the input {source}. Give another --out.")


def _ours(out: Path, names: Sequence[str]) -> list[Path]:
    """The files to replace. One that we did not write, or that was edited since, is refused."""
    ledger = out / LEDGER
    written = ledger.read_text().splitlines() if ledger.is_file() else []
    present = [out / name for name in names if (out / name).exists() or (out / name).is_symlink()]
    for file in present:
        if file.is_symlink() or not file.is_file() or _entry(file) not in written:
            raise InputError(
                f"{file} would be replaced, and shopperlens did not write it or it was edited "
                "since. Move it, or give --out another folder."
            )
    return [*present, ledger] if ledger.is_file() else present


def _entry(file: Path) -> str:
    return f"{checksum(file)}  {file.name}"


def _require_ignored(out: Path, names: Sequence[str]) -> None:
    """A `.gitignore` that is there already cannot be ours to change, so it must do the job."""
    if (out / _IGNORE).exists() and shutil.which("git"):
        asked = subprocess.run(["git", "check-ignore", *names], cwd=out, capture_output=True)
        if asked.returncode in (0, 1) and len(asked.stdout.split()) < len(names):
            raise InputError(
                f"git would not ignore the customers' results in {out}, which has a .gitignore "
                "of its own. Give --out a new folder."
            )
