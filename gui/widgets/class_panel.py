"""The Label page's left side: the classes, the goal, and every edit to a class."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QKeySequence
from PySide6.QtWidgets import QColorDialog, QFrame, QLineEdit, QMenu, QSpinBox

from gridlens.core.project import edits
from gridlens.core.project.snapshot import Class

from ..models.document import Document
from .basics import column, frame, icon_button, label, row, share_undo
from .class_list import ClassList
from .class_picker import ClassPicker
from .dialogs import DEFECT_TITLES, NameDialog


class GoalBox(QSpinBox):
    def __init__(self, document: Document) -> None:
        self._document, self._goal = document, document.board.snapshot.goal
        super().__init__(minimum=1, maximum=edits.MAX_GOAL, value=self._goal)
        self.setFixedWidth(92)
        self.setPrefix("K = ")
        self.setKeyboardTracking(False)
        self.setAccessibleName("Examples per class")
        self.setToolTip("K: how many examples you aim to give each class. All are used.")
        self.valueChanged.connect(lambda goal: document.session.edit(edits.set_goal, goal))
        document.board_changed.connect(self._follow)
        share_undo(self)

    def _follow(self) -> None:
        before, self._goal = self._goal, self._document.board.snapshot.goal
        if not self.hasFocus() or self._goal != before:
            self.blockSignals(True)
            self.setValue(self._goal)
            self.blockSignals(False)


class ClassPanel(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._document, self._edit = document, document.session.edit
        self.list = ClassList(document.thumbnails)
        self.list.menu_wanted.connect(lambda target, point: self.menu_for(target).popup(point))
        self.name = QLineEdit(placeholderText="New class…", maxLength=edits.MAX_NAME_LENGTH)
        self.name.setAccessibleName("New class")
        self.name.returnPressed.connect(self._create)
        self.goal = GoalBox(document)
        share_undo(self.name)
        self._hint = label(
            "Name what you want to tell apart, such as “broken” and “intact”.", "muted", wrap=True
        )
        self.alike = label(role="caution", wrap=True)
        self.alike.setContentsMargins(12, 6, 12, 8)
        self._heading = label(role="heading")
        for keys, change in (("F2", self.rename), (QKeySequence.StandardKey.Delete, self._delete)):
            action = QAction(self.list, shortcut=QKeySequence(keys))
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            action.triggered.connect(
                lambda _=False, change=change: (c := self.list.current_class()) and change(c)
            )
            self.list.addAction(action)
        add = icon_button("plus", "Create the class", self._create)
        add.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        top = column(
            self._heading, row(self.name, add, spacing=2), self._hint, margins=(12, 12, 8, 6)
        )
        goal = row(label("Goal", "muted"), None, self.goal, margins=(12, 8, 12, 8))
        self.setLayout(column(top, self.list, self.alike, frame("footer", goal), spacing=0))

    def refresh(self, chosen_id: int | None) -> None:
        board = self._document.board
        count = len(board.snapshot.classes)
        self.list.show_board(board, chosen_id)
        self._heading.setText(f"Classes ({count})" if count else "Classes")
        self._hint.setVisible(not count)
        names = [each.name for each in board.snapshot.classes if each.id in board.too_alike]
        self.alike.setVisible(bool(names))
        if names:
            more = f" and {len(names) - 1} more" * (len(names) > 1)
            self.alike.setText(
                f"The examples of “{names[0][:30]}”{more} are too alike. Add different ones."
            )

    def menu_for(self, target: Class) -> QMenu:
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.addAction("Rename…\tF2", lambda: self.rename(target))
        menu.addAction("Colour…", lambda: self._recolour(target))
        keys = menu.addMenu("Key")
        for key in (*edits.HOTKEYS, ""):
            choose = keys.addAction(
                key or "None", partial(self._edit, edits.set_hotkey, target.id, key)
            )
            choose.setCheckable(True)
            choose.setChecked(key == target.hotkey)
        defect = menu.addMenu("Defect")
        for severity, title in enumerate(DEFECT_TITLES):
            mark = partial(self._edit, edits.set_defects, {target.id: severity})
            choose = defect.addAction(title, mark)
            choose.setCheckable(True)
            choose.setChecked(severity == target.severity)
        merge = menu.addAction("Merge into…", lambda: self._merge(target))
        merge.setEnabled(len(self._document.board.snapshot.classes) > 1)
        menu.addSeparator()
        menu.addAction("Delete class\tDel", lambda: self._delete(target))
        return menu

    def rename(self, target: Class) -> None:
        def rename(name: str) -> None:
            self._edit(edits.rename_class, target.id, name)

        NameDialog(self, "Rename", f"Rename “{target.name}”", target.name, rename).open()

    def _create(self) -> None:
        if self.name.text().strip():
            self._edit(edits.create_class, self.name.text())
            self.name.setText("")  # unlike clear(), leaves the field nothing to undo
        self.name.setFocus()

    def _recolour(self, target: Class) -> None:
        dialog = QColorDialog(QColor(target.colour), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(
            lambda colour: self._edit(edits.recolour_class, target.id, colour.name())
        )
        dialog.open()

    def _merge(self, target: Class) -> None:
        others = [each for each in self._document.board.snapshot.classes if each != target]
        picker = ClassPicker(self, f"Merge “{target.name}” into", others, may_create=False)
        ids = {each.name: each.id for each in others}
        picker.chosen.connect(lambda name: self._edit(edits.merge_classes, target.id, ids[name]))
        picker.open()

    def _delete(self, target: Class) -> None:
        self._edit(edits.delete_class, target.id)
        if not self._document.session.read_only:
            self._document.on_notice(f"Deleted the class “{target.name}”. Undo brings it back.")
