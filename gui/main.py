"""`gridlens [PROJECT]`. Workers import this module too, so Qt is imported only inside functions."""

import argparse
import gc
import logging
import multiprocessing
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gridlens.core.errors import GridlensError
from gridlens.core.folders import absolute, log_folder
from gridlens.core.logs import log_unexpected, recording_crashes, start_log

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from .window import MainWindow


def make_application() -> QApplication:
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication

    sys.setswitchinterval(0.0002)  # background threads hand the window its turn sooner
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Gridlens")
    app.setDesktopFileName("gridlens")
    # A full collection visits every photo and stalls the window, so it waits until nobody looks.
    gc.set_threshold(*gc.get_threshold()[:2], 10**6)
    inactive = Qt.ApplicationState.ApplicationInactive
    app.applicationStateChanged.connect(lambda state: state == inactive and gc.collect())
    return app


def main() -> int:
    multiprocessing.freeze_support()
    parser = argparse.ArgumentParser(prog="gridlens", description="Open the Gridlens window.")
    parser.add_argument(
        "paths", nargs="*", metavar="PROJECT", help="a project, or photos to start one"
    )
    parser.add_argument(
        "--self-test",
        metavar="OUT",
        help="try every engine and export on class folders or the sample, into a new folder",
    )
    options = parser.parse_args()
    paths = [absolute(each) for each in options.paths]

    from PySide6.QtWidgets import QMessageBox

    app = make_application()
    try:
        start_log(log_folder())
        with recording_crashes() as crashed:
            return _run(app, paths, crashed, options.self_test)
    except Exception as error:
        text = _explained(error)
        print(f"error: {text}", file=sys.stderr)
        if not options.self_test:
            QMessageBox.critical(None, "Gridlens", text)
        return 1


def _run(app: QApplication, paths: Sequence[Path], crashed: bool, self_test: str | None) -> int:
    from PySide6.QtCore import qInstallMessageHandler

    from .opening import OpenRequests
    from .window import MainWindow

    qInstallMessageHandler(lambda _, __, text: logging.getLogger("Qt").warning(text))
    window = MainWindow()
    show_errors_in(window)
    OpenRequests(app, window.take_paths)
    window.show()
    if crashed:
        text = f"Gridlens crashed last time. Your edits were saved. Details: {log_folder()}"
        window.banners.say("crash", text)
    if self_test:
        from .self_test import SelfTest

        return SelfTest(window, paths, absolute(self_test)).run()
    window.take_paths(paths)
    return app.exec()


def show_errors_in(window: MainWindow) -> None:
    """From any thread. None of them closes the window."""
    show: Callable[[GridlensError], None] = window.background.relay(window.show_error)

    def report(error: BaseException | None) -> None:
        if isinstance(error, KeyboardInterrupt):
            window.close()
        elif error:
            show(GridlensError(_explained(error)))

    sys.excepthook = lambda _, error, __: report(error)
    threading.excepthook = lambda facts: report(facts.exc_value)


def _explained(error: BaseException) -> str:
    return str(error) if isinstance(error, GridlensError) else log_unexpected(error)
