"""The Train page's cards: what each engine is for, what it costs, and the button that starts it."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QPushButton

from gridlens.core.errors import GridlensError
from gridlens.core.project.runs import Kind
from gridlens.core.training import running
from gridlens.core.training.contract import Plan, Trainer

from ..models.document import Document
from .basics import Glyph, button, column, duration, icon_button, label, restyle, row
from .settings_form import SettingsForm

_SETTLE_MILLISECONDS = 120
_MARGINS = (14, 10, 12, 11)


class InstantCard(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("card")
        self._document = document
        self.use = button("Use", lambda: document.session.training.activate(0))
        self._badge = label("In use", "badge")
        top = row(
            Glyph("lightning", 20, "link"), label("Instant", "heading"), None, self._badge, self.use
        )
        text = "Usually the most accurate. It needs no training, and follows every label."
        self.setLayout(column(top, label(text, "muted", wrap=True), margins=_MARGINS, spacing=4))
        document.board_changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        active = not self._document.board.active_id
        self._badge.setVisible(active)
        self.use.setVisible(not active)
        self.use.setEnabled(not self._document.session.read_only)


class TrainerCard(QFrame):
    opened = Signal()

    def __init__(self, document: Document, trainer: Trainer) -> None:
        super().__init__()
        self.setObjectName("card")
        self._document, self._trainer, self._asked = document, trainer, 0
        self.outlook = label(role="muted", wrap=True)
        self.buttons: dict[Kind, QPushButton] = {}
        for kind, action in trainer.actions.items():
            look = ("primary", "play") if kind == "train" else ("", "sliders")
            made = self.buttons[kind] = button(action.title, partial(self._start, kind), *look)
            made.setToolTip(action.tip)
            made.setEnabled(False)
        self.opener = icon_button("caret-down", f"Set up: {trainer.title}", self.opened.emit)
        top = row(
            Glyph(trainer.icon, 20, "link"), label(trainer.title, "heading"), None, self.opener
        )
        purpose = label(trainer.purpose, "muted", wrap=True)
        self.form = SettingsForm(trainer.options, self.outlook, *self.buttons.values())
        self.setLayout(column(top, purpose, self.form, margins=_MARGINS, spacing=4))
        self._timer = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._timer.timeout.connect(self._plan)
        self.form.changed.connect(self._timer.start)
        document.board_changed.connect(self._timer.start)

    def set_open(self, wanted: bool) -> None:
        if wanted and self.opener.hasFocus():
            self.form.show()
            self.focusNextChild()
        self.form.setVisible(wanted)
        self.opener.setVisible(not wanted)
        self.setCursor(Qt.CursorShape.ArrowCursor if wanted else Qt.CursorShape.PointingHandCursor)
        self._plan()

    def showEvent(self, event: QShowEvent) -> None:
        self._plan()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.opened.emit()

    def _start(self, kind: Kind) -> None:
        self._document.session.training.start(self._trainer.name, kind, self.form.given(kind))

    def _plan(self) -> None:
        if not self.form.isVisible():
            return
        self._asked = asked = self._asked + 1
        board, name = self._document.board, self._trainer.name
        given = {kind: self.form.given(kind) for kind in self.buttons}

        def plan(kind: Kind) -> Plan | GridlensError:
            try:
                return running.plan(name, kind, board.snapshot, given[kind], board.runs)
            except GridlensError as obstacle:  # it may stop only one kind of run
                return obstacle

        self._document.background.run(
            lambda: {kind: plan(kind) for kind in given},
            lambda plans: self._show_plans(plans) if asked == self._asked else None,
            lambda _: None,
        )

    def _show_plans(self, plans: dict[Kind, Plan | GridlensError]) -> None:
        automatic: dict[str, object] = {}
        for kind, plan in reversed(plans.items()):
            action, made = self._trainer.actions[kind], self.buttons[kind]
            made.setEnabled(isinstance(plan, Plan) and not self._document.session.read_only)
            if isinstance(plan, Plan):
                made.setText(f"{action.title}  ·  about {duration(plan.seconds)}")
                automatic |= {
                    k: v for k, v in plan.settings.items() if v != [] or k not in automatic
                }
            else:
                made.setText(action.title)
        self.form.show_automatic(automatic)
        obstacle = next((each for each in plans.values() if not isinstance(each, Plan)), None)
        restyle(self.outlook, "role", "caution" if obstacle else "muted")
        ready = [each for each in plans.values() if isinstance(each, Plan)]
        download = f" Downloads {ready[0].download}." if ready and ready[0].download else ""
        self.outlook.setText(f"{obstacle or ready[0].summary}{download}")
