"""The Train page's cards: what each engine is for, what it costs, and the button that starts it."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from gridlens.core.errors import GridlensError
from gridlens.core.project.runs import Kind
from gridlens.core.training import running
from gridlens.core.training.contract import Plan, Trainer

from ..models.document import Document
from .basics import Glyph, button, column, duration, label, restyle, row
from .settings_form import SettingsForm

_SETTLE_MILLISECONDS = 120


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
        text = "The most accurate on a laptop. It needs no training, and follows every label."
        self.setLayout(column(top, label(text, "muted", wrap=True), margins=14, spacing=6))
        document.board_changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        active = not self._document.board.active_id
        self._badge.setVisible(active)
        self.use.setVisible(not active)
        self.use.setEnabled(not self._document.session.read_only)


class TrainerCard(QFrame):
    def __init__(self, document: Document, trainer: Trainer) -> None:
        super().__init__()
        self.setObjectName("card")
        self._document, self._trainer, self._asked = document, trainer, 0
        self.outlook = label(role="muted", wrap=True)
        self._titles: dict[Kind, str] = {"train": "Train", "sweep": "Sweep the alphas"}
        self.buttons = {
            "train": button("Train", lambda: self._start("train"), "primary", "play"),
            "sweep": button("Sweep the alphas", lambda: self._start("sweep"), icon="sliders"),
        }
        self.buttons["sweep"].setToolTip("Short runs that show how much each loss term helps")
        for each in self.buttons.values():
            each.setEnabled(False)
        top = row(Glyph("student", 20, "link"), label(trainer.title, "heading"), None)
        purpose = label(trainer.purpose, "muted", wrap=True)
        self.form = SettingsForm(trainer.options, self.outlook, *self.buttons.values())
        self.setLayout(column(top, purpose, self.form, margins=14))
        self._timer = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._timer.timeout.connect(self._plan)
        self.form.changed.connect(self._timer.start)
        document.board_changed.connect(self._timer.start)

    def showEvent(self, event: QShowEvent) -> None:
        self._plan()

    def _start(self, kind: Kind) -> None:
        self._document.session.training.start(self._trainer.name, kind, self.form.given(kind))

    def _plan(self) -> None:
        if not self.isVisible():
            return
        self._asked = asked = self._asked + 1
        board, name = self._document.board, self._trainer.name
        given = {kind: self.form.given(kind) for kind in self._titles}
        self._document.background.run(
            lambda: {k: running.plan(name, k, board.snapshot, given[k], board.runs) for k in given},
            lambda plans: self._show_plans(plans) if asked == self._asked else None,
            lambda error: self._show_obstacle(error) if asked == self._asked else None,
        )

    def _show_plans(self, plans: dict[Kind, Plan]) -> None:
        plan = plans["train"]
        swept = {k: v for k, v in plans["sweep"].settings.items() if v and not plan.settings[k]}
        self.form.show_automatic({**plan.settings, **swept})
        download = f" Downloads {plan.download}." if plan.download else ""
        self.outlook.setText(plan.summary + download)
        restyle(self.outlook, "role", "muted")
        for kind, title in self._titles.items():
            self.buttons[kind].setText(f"{title}  ·  about {duration(plans[kind].seconds)}")
            self.buttons[kind].setEnabled(not self._document.session.read_only)

    def _show_obstacle(self, error: GridlensError) -> None:
        self.outlook.setText(str(error))
        restyle(self.outlook, "role", "caution")
        for kind, title in self._titles.items():
            self.buttons[kind].setText(title)
            self.buttons[kind].setEnabled(False)
