"""The menu bar, as a table."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from gridlens.core.folders import log_folder
from gridlens.core.project.snapshot import Snapshot
from gridlens.core.project.store import Project

from .theme import SCHEMES, theme
from .widgets import files
from .widgets.basics import literal
from .widgets.help import AboutDialog, GuideDialog, KeysDialog
from .widgets.keys import native
from .workspace import Page, Workspace

if TYPE_CHECKING:
    from .window import MainWindow


class Menus:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._need_project: list[QAction] = []
        add, on_project = self._add, self._add_for_project

        menu = window.menuBar().addMenu("&File")
        add(menu, "&New project…", "Ctrl+N", window.ask_new)
        add(menu, "&Open project…", "Ctrl+O", window.ask_open)
        self.recent = menu.addMenu("Open &recent")
        add(menu, "Open the &drawn sample", "", window.open_sample)
        menu.addSeparator()
        add(menu, "&Add photos…", "Ctrl+I", window.ask_photos)
        add(menu, "Add a &folder…", "Ctrl+Shift+I", window.ask_folder)
        on_project(menu, "Take in a label &table…", "", lambda w: w.curate_page.ask_labels())
        on_project(menu, "Take in a class list…", "", lambda w: w.curate_page.ask_classes())
        on_project(menu, "&Merge a project or class pack…", "", lambda w: w.curate_page.ask_merge())
        on_project(menu, "Re&link moved photos…", "", Workspace.ask_relink)
        add(menu, "&Install a model pack…", "", window.ask_model_pack)
        on_project(menu, "Use &weights from a folder…", "", Workspace.ask_weights)
        menu.addSeparator()
        on_project(
            menu,
            "&Save predictions as CSV…",
            "Ctrl+E",
            lambda w: w.export_page.ask_save_predictions(),
        )
        menu.addSeparator()
        on_project(menu, "&Close project", "Ctrl+W", lambda _: window.close_project())
        add(menu, "&Quit", "Ctrl+Q", window.close).setMenuRole(QAction.MenuRole.QuitRole)

        menu = window.menuBar().addMenu("&Edit")
        self.undo = on_project(menu, "Undo", "Ctrl+Z", lambda w: w.travel(Project.undo))
        self.redo = on_project(
            menu, "Redo", "Ctrl+Shift+Z|Ctrl+Y", lambda w: w.travel(Project.redo)
        )
        menu.addSeparator()
        on_project(menu, "New &class", "Ctrl+K", lambda w: _focus(w, w.label_page.classes.name))
        on_project(menu, "&Search", "Ctrl+F", lambda w: _focus(w, w.label_page.filters.search))

        menu = window.menuBar().addMenu("&View")
        titles = "&Label", "Re&gions", "Re&view", "T&rain", "&Evaluate", "&Curate", "E&xport"
        for page, title in zip(Page, titles, strict=True):
            on_project(menu, title, f"Ctrl+{page + 1}", partial(Workspace.show_page, index=page))
        add(menu, "Go to the &message", "F6", window.banners.take_keyboard)
        menu.addSeparator()
        on_project(menu, "Larger thumbnails", "Ctrl++|Ctrl+=", lambda w: w.label_page.grid.zoom(1))
        on_project(menu, "Smaller thumbnails", "Ctrl+-", lambda w: w.label_page.grid.zoom(-1))
        menu.addSeparator()
        themes, group = menu.addMenu("&Theme"), QActionGroup(window)
        for choice in SCHEMES:
            action = group.addAction(
                add(themes, f"&{choice}", "", partial(window.choose_theme, choice))
            )
            action.setCheckable(True)
            action.setChecked(choice == theme.choice)

        menu = window.menuBar().addMenu("&Help")
        add(menu, "&Guide", "Shift+F1", lambda: GuideDialog(window).open())
        add(menu, "&Keyboard shortcuts", "F1", self._show_keys)
        add(menu, "Open the &log folder", "", lambda: files.show(log_folder()))
        add(menu, "&About Gridlens", "", self._show_about).setMenuRole(QAction.MenuRole.AboutRole)

    def show_project(self) -> None:
        for action in self._need_project:
            action.setEnabled(self._window.workspace is not None)
        self.recent.clear()
        for path in self._window.settings.recent:
            self._add(self.recent, literal(str(path)), "", partial(self._window.open_project, path))
        self.recent.setEnabled(not self.recent.isEmpty())

    def show_history(self, snapshot: Snapshot) -> None:
        # Never disabled: a key pressed before the last edit shows must still count.
        self.undo.setText(literal(f"Undo: {snapshot.undo_title or 'nothing'}"))
        self.redo.setText(literal(f"Redo: {snapshot.redo_title or 'nothing'}"))

    def _show_about(self) -> None:
        workspace = self._window.workspace
        AboutDialog(self._window, workspace.session.intake.device if workspace else None).open()

    def _show_keys(self) -> None:
        workspace, menus = self._window.workspace, self._window.menuBar().findChildren(QMenu)
        keyed = [each for menu in menus for each in menu.actions() if each.shortcuts()]
        anywhere = [
            (native(each.shortcut().toString()), each.text().replace("&", "").partition(":")[0])
            for each in keyed
        ]
        groups = workspace.page_keys() if workspace else {}
        KeysDialog(self._window, groups | {"Anywhere": anywhere}).open()

    def _add(self, menu: QMenu, title: str, keys: str, run: Callable[[], object]) -> QAction:
        action = menu.addAction(title)
        action.setShortcuts([QKeySequence(key) for key in keys.split("|") if key])
        action.triggered.connect(lambda: run())
        return action

    def _add_for_project(
        self, menu: QMenu, title: str, keys: str, run: Callable[[Workspace], object]
    ) -> QAction:
        action = self._add(menu, title, keys, lambda: (w := self._window.workspace) and run(w))
        self._need_project.append(action)
        return action


def _focus(workspace: Workspace, field: QWidget) -> None:
    workspace.show_page(Page.LABEL)
    field.setFocus()
