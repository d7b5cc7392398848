"""The Label page's left side: the classes and their goal."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit, QSpinBox

from gridlens.core.project import class_edits
from gridlens.core.project.names import MAX_NAME_LENGTH
from gridlens.core.project.snapshot import MAX_GOAL

from ..models.document import Document
from .basics import column, frame, icon_button, label, row, share_undo
from .class_actions import ClassActions
from .class_list import ClassList


class GoalBox(QSpinBox):
    def __init__(self, document: Document) -> None:
        self._document, self._goal = document, document.board.snapshot.goal
        super().__init__(minimum=1, maximum=MAX_GOAL, value=self._goal)
        self.setFixedWidth(92)
        self.setPrefix("K = ")
        self.setKeyboardTracking(False)
        self.setAccessibleName("Examples per class")
        self.setToolTip("K: how many examples you aim to give each class. All are used.")
        self.valueChanged.connect(lambda goal: document.session.edit(class_edits.set_goal, goal))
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
        self.editing = ClassActions(self.list, document, self.list.current_class)
        self.list.menu_wanted.connect(self.editing.popup)
        self.name = QLineEdit(placeholderText="New class…", maxLength=MAX_NAME_LENGTH)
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

    def _create(self) -> None:
        if self.name.text().strip():
            self._edit(class_edits.create_class, self.name.text())
            self.name.setText("")  # unlike clear(), leaves the field nothing to undo
        self.name.setFocus()
