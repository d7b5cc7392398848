"""The Curate page: from people's folders to a data set. Each tab is made when first shown."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from gridlens.core.curating import packs
from gridlens.core.curating.findings import Kind
from gridlens.core.exchange.class_lists import read_classes
from gridlens.core.exchange.label_tables import read_labels
from gridlens.core.exchange.spreadsheets import TABLE_SUFFIXES
from gridlens.core.labelling import Tables
from gridlens.core.project.store import SUFFIX

from ..models.checking import Checking
from ..models.document import Document
from ..widgets import files
from ..widgets.basics import Tabs, button, column, frame, row
from ..widgets.keys import Key
from .checks import ChecksView
from .hand_on import HandOnView
from .overview import OverviewView


class CuratePage(QWidget):
    folder_wanted = Signal()
    items_wanted = Signal(list, str)
    alike_wanted = Signal(int)
    frame_wanted = Signal(int)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self.checking = document, Checking(document)
        self.tabs, self._views = (
            Tabs("Classes and map", "Check", "Split and hand on"),
            QStackedWidget(),
        )
        take, sources = button("Take in", None, icon="plus"), QMenu(self)
        sources.addAction("Class folders, or an exported set…", self.folder_wanted.emit)
        sources.addAction("A label table…", self.ask_labels)
        sources.addAction("A class list…", self.ask_classes)
        sources.addAction("A colleague's project, or a class pack…", self.ask_merge)
        take.setMenu(sources)
        top = frame("header", row(self.tabs, None, take, margins=(14, 6, 14, 6)))
        self.setLayout(column(top, self._views, spacing=0))
        QShortcut(QKeySequence("Ctrl+Tab"), self, self._next_tab)
        self.tabs.changed.connect(self.take_keyboard)
        self.checking.changed.connect(self._show_count)

    @cached_property
    def overview(self) -> OverviewView:
        made = OverviewView(self._document, self.folder_wanted.emit)
        made.view.alike_wanted.connect(self.alike_wanted)
        made.view.frame_wanted.connect(self.frame_wanted)
        return made

    @cached_property
    def checks(self) -> ChecksView:
        made = ChecksView(self._document, self.checking)
        made.items_wanted.connect(self.items_wanted)
        return made

    @cached_property
    def hand_on(self) -> HandOnView:
        return HandOnView(self._document, self.checking)

    @property
    def keys(self) -> list[Key]:
        own = (
            [] if (tab := self.tabs.current) == 2 else (self.checks if tab else self.overview).keys
        )
        return [*own, Key("Ctrl+Tab", self._next_tab, "The next tab")]

    def take_keyboard(self) -> None:
        current = self.tabs.current
        view = self.hand_on if current == 2 else self.checks if current else self.overview
        if self._views.indexOf(view) < 0:
            self._views.addWidget(view)
        self._views.setCurrentWidget(view)
        view.take_keyboard()
        self.checking.watch(True)  # after the map has asked for the worker

    def show_conflicts(self) -> None:
        self.tabs.buttons[1].setChecked(True)
        self.checks.show_kind(Kind.CONFLICT)

    def ask_labels(self) -> None:
        self._ask_table("Take in a label table", lambda path: Tables([read_labels(path)]))

    def ask_classes(self) -> None:
        self._ask_table("Take in a class list", lambda path: Tables([], read_classes(path)))

    def ask_merge(self) -> None:
        kind = "Project or class pack"
        if path := files.ask_existing(self, "Merge into this project", kind, SUFFIX, packs.SUFFIX):
            self._document.session.curating.merge(path)

    def hideEvent(self, event: QHideEvent) -> None:
        self.checking.watch(event.spontaneous())

    def _ask_table(self, title: str, read: Callable[[Path], Tables]) -> None:
        if path := files.ask_existing(self, title, "Table", *TABLE_SUFFIXES, ".txt"):
            self._document.session.curating.take_tables(lambda: read(path))

    def _next_tab(self) -> None:
        self.tabs.buttons[(self.tabs.current + 1) % len(self.tabs.buttons)].setChecked(True)

    def _show_count(self) -> None:
        count = self.checking.findings.count
        self.tabs.buttons[1].setText(f"Check  {count:,}" if count else "Check")
