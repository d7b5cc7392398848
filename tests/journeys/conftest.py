import multiprocessing
import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from gridlens.gui.widgets import files
from gridlens.gui.window import MainWindow


class User:
    """Drives the real window with the mouse and the keyboard."""

    def __init__(self, qtbot, monkeypatch):
        self.bot, self._monkeypatch = qtbot, monkeypatch
        self.launch()

    def launch(self):
        self.window = MainWindow()
        self.window.show()
        self.activate(self.window)

    def quit(self):
        assert self.window.close()
        self.window.deleteLater()

    @property
    def page(self):
        return self.window.workspace.label_page

    @property
    def board(self):
        return self.window.workspace.document.board

    def wait(self, condition):
        self.bot.waitUntil(lambda: bool(condition()), timeout=90_000)

    def settle(self):
        session = self.window.workspace.session
        self.wait(
            lambda: not session.jobs and not session.intake.is_reading and self.board.is_current
        )
        # The refit on the last photos' features may still be queued.
        refitted = threading.Event()
        session.after_edits(lambda: session.after_refresh(refitted.set))
        self.wait(lambda: refitted.is_set() and self.board is session.board)

    def activate(self, window):
        self.bot.waitUntil(lambda: window.activateWindow() or window.isActiveWindow())

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.activate(QApplication.activeModalWidget() or self.window)
        self.bot.keyClick(QApplication.focusWidget() or self.window, key, modifier)

    def command(self, key):
        self.press(key, Qt.KeyboardModifier.ControlModifier)

    def enter(self, text=""):
        for letter in text:
            self.press(letter)
        self.press(Qt.Key.Key_Return)

    def edit(self, action):
        """Do something that changes the project, and wait until the change shows."""
        before = self.board.snapshot
        action()
        self.wait(lambda: self.board.snapshot is not before)

    def click(self, widget, point=None):
        self.bot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point or widget.rect().center())

    def dialog(self):
        self.wait(QApplication.activeModalWidget)
        return QApplication.activeModalWidget()

    def banner(self, topic):
        self.wait(lambda: topic in self.window.banners.shown)
        return self.window.banners.shown[topic]

    def answer_file_dialogs_with(self, path):
        for name in ("ask_folder", "ask_existing", "ask_target"):
            self._monkeypatch.setattr(files, name, lambda *_, **__: path)

    def drop(self, content, target=None, point=None):
        target = target or self.window
        point = point or target.rect().center()
        if not isinstance(content, QMimeData):
            paths, content = content, QMimeData()
            content.setUrls([QUrl.fromLocalFile(path) for path in paths])
        actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
        rest = actions, content, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
        for event in (QDragEnterEvent(QPointF(point), *rest), QDropEvent(QPointF(point), *rest)):
            QApplication.sendEvent(target, event)
            assert event.isAccepted()
            assert event.dropAction() == Qt.DropAction.CopyAction

    def drop_on_class(self, content, number):
        classes = self.page.classes.list
        self.drop(
            content, classes.viewport(), classes.visualItemRect(classes.item(number)).center()
        )

    def select(self, *rows):
        grid = self.page.grid
        for count, row in enumerate(rows):
            index = grid.model().index(grid.rows.tolist().index(row))
            grid.scrollTo(index)
            held = Qt.KeyboardModifier.ControlModifier if count else Qt.KeyboardModifier.NoModifier
            self.bot.mouseClick(
                grid.viewport(), Qt.MouseButton.LeftButton, held, grid.visualRect(index).center()
            )


@pytest.fixture
def user(qtbot, monkeypatch):
    threads = set(threading.enumerate())
    driver = User(qtbot, monkeypatch)
    yield driver
    driver.quit()
    assert not multiprocessing.active_children()
    assert set(threading.enumerate()) <= threads


@pytest.fixture
def labelled(user, flight):
    user.drop([flight])
    user.settle()
    return flight
