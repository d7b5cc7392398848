"""Progress on stderr: one changing line in a terminal, an occasional line in a log."""

import sys
import time
from typing import Self

from ..jobs.progress import Progress


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._step, self._shown_at, self._width = "", 0.0, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def update(self, step: str, done: int = 0, total: int = 0) -> None:
        now = time.monotonic()
        if step == self._step and now - self._shown_at < (0.1 if self._live else 5):
            return
        self._step, self._shown_at = step, now
        line = f"{step}: {done:,} of {total:,}" if total else step
        if self._live:
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
            self._width = len(line)
        else:
            print(line, file=sys.stderr, flush=True)

    def notice(self, message: str) -> None:
        self.clear()
        print(message, file=sys.stderr)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = 0
