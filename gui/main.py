"""`gridlens [PROJECT]`. Workers import this module too, so Qt is imported only inside functions."""

import argparse
import logging
import multiprocessing
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from gridlens.core.errors import GridlensError
from gridlens.core.folders import absolute, log_folder

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


def make_application() -> "QApplication":
    from PySide6.QtWidgets import QApplication

    sys.setswitchinterval(0.001)  # background threads hand the window its turn sooner
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Gridlens")
    return app


def main() -> int:
    multiprocessing.freeze_support()
    parser = argparse.ArgumentParser(prog="gridlens", description="Open the Gridlens window.")
    parser.add_argument(
        "paths", nargs="*", metavar="PROJECT", help="a project, or photos to start one"
    )
    paths = [absolute(each) for each in parser.parse_args().paths]

    from PySide6.QtWidgets import QMessageBox

    from .window import MainWindow

    app = make_application()
    try:
        _log_to(log_folder() / "gridlens.log")
        window = MainWindow()
    except GridlensError as error:
        QMessageBox.critical(None, "Gridlens", str(error))
        return 1

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if isinstance(error, KeyboardInterrupt):
            window.close()
        elif isinstance(error, GridlensError):
            window.show_error(error)
        else:
            logging.error("Unexpected error", exc_info=(kind, error, trace))
            text = f"Something went wrong: {error!r}. Your work is saved. Details: {log_folder()}"
            window.show_error(GridlensError(text))

    sys.excepthook = report
    window.show()
    window.take_paths(paths)
    return app.exec()


def _log_to(path: Path) -> None:
    handler = RotatingFileHandler(path, maxBytes=10**6, backupCount=2, encoding="utf-8", delay=True)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(name)s: %(message)s")
