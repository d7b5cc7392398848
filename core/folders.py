"""Where Gridlens keeps things, and how it replaces a file without ever leaving half of one."""

import errno
import itertools
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from .errors import GridlensError, writing

_ABANDONED_SECONDS = 24 * 3600


def _folder(name: str, usual: Path) -> Path:
    home = os.environ.get("GRIDLENS_HOME")
    path = Path(home, name) if home else usual
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)
    return path


def cache_folder() -> Path:
    """Features and previews. Deleting it loses nothing."""
    return _folder("cache", platformdirs.user_cache_path("Gridlens", appauthor=False))


def data_folder() -> Path:
    """Weights from a picked folder, prepared networks, settings and the drawn sample."""
    return _folder("data", platformdirs.user_data_path("Gridlens", appauthor=False))


def log_folder() -> Path:
    return _folder("logs", platformdirs.user_log_path("Gridlens", appauthor=False))


def projects_folder() -> Path:
    """Where a project goes when photos are dropped on an empty window."""
    return _folder("projects", platformdirs.user_documents_path() / "Gridlens")


def absolute(path: str | Path) -> Path:
    """One spelling per place, keeping links so that a linked photo keeps its name and folder."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def is_writable(path: Path) -> bool:
    # The mode is checked too, as an administrator may write to a file that is marked read-only.
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def numbered_names(wanted: Path) -> Iterator[Path]:
    """`wanted`, then 'name 2', 'name 3' and so on."""
    yield wanted
    for number in itertools.count(2):
        yield wanted.with_stem(f"{wanted.stem} {number}")


def free_name(wanted: Path) -> Path:
    return next(path for path in numbered_names(wanted) if not path.exists())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only once it is whole and on disk."""
    with writing(path):
        if path.exists() and not path.is_file():
            yield path  # a pipe or a device can be written to, but must never be replaced
            return
        target = Path(os.path.realpath(path))
        if target.exists() and not is_writable(target):
            raise PermissionError(errno.EACCES, "it is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f".{uuid.uuid4().hex}.part{path.suffix}")
        try:
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            with suppress(OSError):  # a new file, or a drive without permissions
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            with suppress(OSError):
                scratch.unlink()


def check_new_folder(path: Path) -> None:
    with writing(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise GridlensError(f"{path} is in use, and was kept. Name a new or an empty folder.")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path` once it is whole. Nothing is overwritten."""
    check_new_folder(path)
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{uuid.uuid4().hex}.part")
    with writing(path):
        scratch.mkdir(parents=True)
        _sweep(scratch.parent)
        try:
            yield scratch
            if target.exists():
                target.rmdir()
            scratch.rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _sweep(folder: Path) -> None:
    """Remove the scratch folders that a killed export left there, long enough ago."""
    with suppress(OSError):
        for each in folder.glob(f".{'[0-9a-f]' * 32}.part"):
            if time.time() - each.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(each)


def save_bytes(data: bytes, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)
