"""Memory cards: telling when photos are on one, and copying them off."""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from ..folders import numbered_names, replacing
from .decode import read_file

_CARD_FILE_SYSTEMS = frozenset({"vfat", "msdos", "exfat", "fat", "fat32", "fuse.gvfsd-fuse"})


def card_holding(paths: Iterable[Path]) -> Path | None:
    """The removable drive that any of `paths` is on."""
    cards = [
        Path(drive.mountpoint)
        for drive in psutil.disk_partitions(all=True)
        if "removable" in drive.opts
        or drive.fstype.lower() in _CARD_FILE_SYSTEMS
        or (sys.platform == "linux" and drive.mountpoint.startswith(("/media/", "/run/media/")))
    ]
    return next((card for path in paths for card in cards if path.is_relative_to(card)), None)


def copy_photo(source: Path, wanted: Path) -> Path:
    """Copy without overwriting: cards reuse names, so another photo may already have this one."""
    data = read_file(source)
    target = next(
        path for path in numbered_names(wanted) if not path.exists() or read_file(path) == data
    )
    if not target.exists():
        with replacing(target) as scratch:
            scratch.write_bytes(data)
            with suppress(OSError):  # the card may be gone by now, and the bytes are safe
                os.utime(scratch, (time.time(), source.stat().st_mtime))
    return target
