"""Keys as tables, from which come the shortcuts, the context menu and the list under F1."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QMenu, QWidget

from gridlens.core.project.class_edits import HOTKEYS

MENU_KEY = "Shift+F10"  # Qt answers the Menu key itself, so a shortcut would open a second menu


class Key(NamedTuple):
    """`keys` has alternatives between bars. One without a `meaning` is listed by another."""

    keys: str
    run: Callable[[], object]
    meaning: str = ""
    shown_as: str = ""
    in_menu: bool = False
    repeats: bool = True

    @property
    def listed(self) -> tuple[str, str]:
        return self.shown_as or native(self.keys.partition("|")[0]), self.meaning


def native(keys: str) -> str:
    text = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
    return text.replace("Return", "Enter")


def class_keys(press: Callable[[str], object]) -> list[Key]:
    return [
        Key(f"{key}|Shift+{key}", lambda key=key: press(key), meaning, "1 … 9, 0")  # type: ignore[misc]
        for key in HOTKEYS
        for meaning in ["Label with that class" if key == HOTKEYS[0] else ""]
    ]


def arrow_keys(held: str, run: Callable[[int, int], object], meaning: str) -> list[Key]:
    """`run` gets the step to the right and the step down."""
    ways = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
    return [
        Key(
            f"{held}+{arrow}".lstrip("+"),
            partial(run, *way),
            meaning * (arrow == "Left"),
            f"{held}+arrows",
        )
        for arrow, way in ways.items()
    ]


def install(widget: QWidget, table: Sequence[Key]) -> QMenu:
    """They act only while `widget` has the keyboard."""
    menu = QMenu(widget)
    for key in table:
        action = QAction(key.meaning, widget)
        action.setShortcuts([QKeySequence(each) for each in key.keys.split("|")])
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.setAutoRepeat(key.repeats)
        action.setShortcutVisibleInContextMenu(True)
        action.triggered.connect(lambda _=False, run=key.run: run())
        widget.addAction(action)
        if key.in_menu:
            menu.addAction(action)
    return menu


def beside_current(view: QAbstractItemView) -> QPoint:
    """Where a menu opens that was asked for by key."""
    shown = view.visualRect(view.currentIndex()) & view.viewport().rect()
    return view.viewport().mapToGlobal(shown.center())


def listed(table: Iterable[Key]) -> list[tuple[str, str]]:
    return [each.listed for each in table if each.meaning]
