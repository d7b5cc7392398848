"""Getting work off the window's thread, and its result back onto it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal

from gridlens.core.errors import GridlensError


class Background(QObject):
    _arrived = Signal(object)

    def __init__(self, parent: QObject, threads: int = 1) -> None:
        super().__init__(parent)
        self._threads = ThreadPoolExecutor(threads, "window")
        self._closed = False
        self._arrived.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run[Result](
        self,
        work: Callable[[], Result],
        on_done: Callable[[Result], object],
        on_error: Callable[[GridlensError], object],
    ) -> None:
        def finish(future: Future[Result]) -> None:
            try:
                result = future.result()
            except GridlensError as error:
                on_error(error)
            else:
                on_done(result)

        if not self._closed:
            self._threads.submit(work).add_done_callback(self.relay(finish))

    def relay[Result](self, callback: Callable[[Result], object]) -> Callable[[Result], None]:
        """A function that any thread may call, and that runs `callback` on the window's thread."""
        return lambda value: self._arrived.emit(partial(callback, value))

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(cancel_futures=True)

    def _call(self, callback: Callable[[], object]) -> None:
        if not self._closed:
            callback()
