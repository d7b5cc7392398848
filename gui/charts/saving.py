"""The menu that saves a chart as a picture, a drawing or a table."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from gridlens.core.exchange.tables import save_table
from gridlens.core.folders import save_bytes

from ..models.document import Document
from ..widgets import files
from .chart import Chart

_FORMATS = {".png": "PNG picture", ".svg": "SVG drawing", ".csv": "CSV table"}


class SaveMenu(QMenu):
    def __init__(
        self, parent: QWidget, document: Document, shown: Callable[[], tuple[Chart, str]]
    ) -> None:
        """`shown` gives the chart on screen and its name."""
        super().__init__(parent)
        self._owner, self._document, self._shown = parent, document, shown
        for suffix, kind in _FORMATS.items():
            self.addAction(f"{kind}…", partial(self.ask, suffix))

    def ask(self, suffix: str) -> None:
        document, (chart, name) = self._document, self._shown()
        project = document.session.path
        suggested = project.with_name(f"{project.stem} {name}{suffix}")
        if path := files.ask_target(self._owner, f"Save the {name}", _FORMATS[suffix], suggested):
            if suffix == ".csv":
                save = partial(save_table, list(chart.table()), path, excel=True)
            else:
                save = partial(save_bytes, chart.picture(suffix), path)
            document.save(save, path)
