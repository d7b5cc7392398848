"""Curating, second tab: each finding beside its evidence, fixed or dismissed with one key."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from gridlens.core.curating import fixes
from gridlens.core.curating.findings import Kind
from gridlens.core.errors import counted
from gridlens.core.project import curation

from ..models.checking import Checking
from ..models.document import Document
from ..widgets.basics import (
    ElidedLabel,
    EmptyState,
    Tabs,
    button,
    column,
    frame,
    literal,
    percent,
    row,
)
from ..widgets.class_picker import ClassPicker
from ..widgets.finding_list import FindingList
from ..widgets.keys import Key, install
from ..widgets.side_by_side import SideBySide

# A kind's title, and what its findings are.
_KINDS = {
    Kind.CONFLICT: ("Conflicts", "Two sources give one photo different labels."),
    Kind.DUPLICATE: (
        "Duplicates",
        "One picture: the same file, or one resized, saved again, cropped or mirrored.",
    ),
    Kind.LABEL: ("Labels", "The other examples favour another class."),
    Kind.OUTLIER: ("Outliers", "Far from everything else in their class."),
    Kind.BLURRED: ("Blurred", "Far less sharp than the rest of their class."),
    Kind.DARK: ("Dark", "Far darker than the rest of their class."),
    Kind.TINY: ("Tiny", "Far smaller than the rest of their class."),
}
_DISMISSALS = {Kind.CONFLICT: "Leave as it is", Kind.DUPLICATE: "Keep all"}


class ChecksView(QWidget):
    items_wanted = Signal(list, str)

    def __init__(self, document: Document, checking: Checking) -> None:
        super().__init__()
        self._document, self._checking = document, checking
        self._choice, self._shown, self._picked = -1, (Kind.CONFLICT, tuple[int, ...]()), False
        self.tabs = Tabs(*(title for title, _ in _KINDS.values()))
        self.list, self.evidence = FindingList(document.thumbnails), SideBySide(document)
        self.title, self._about, self.advice = (
            ElidedLabel("heading"),
            ElidedLabel("muted"),
            ElidedLabel("muted"),
        )
        self.again = button("Check again", checking.check, icon="arrows-clockwise")
        self.bulk = button("", self.fix_all, icon="checks")
        self.fix_button = button("", self.fix, "primary", "check-bold")
        self._dismiss = button("Dismiss", self.dismiss, icon="x")
        self.empty, self._stage = EmptyState("shield-check"), QStackedWidget()
        heading = column(self.title, self._about, spacing=0, margins=(16, 8, 14, 6))
        footer = row(self.advice, self._dismiss, self.fix_button, margins=(14, 7, 14, 7))
        footer.setStretch(0, 1)
        main = column(heading, self.evidence, frame("footer", footer), spacing=0)
        main.setStretch(1, 1)
        self._bulk_bar = frame("footer", row(self.bulk, margins=(12, 7, 12, 7)))
        side = frame("side", column(6, self.list, self._bulk_bar, spacing=0, margins=(0, 0, 1, 0)))
        side.setFixedWidth(290)
        for each in (self.empty, frame("", row(side, main, spacing=0))):
            self._stage.addWidget(each)
        top = frame("header", row(self.tabs, None, self.again, margins=(14, 5, 14, 5)))
        self.setLayout(column(top, self._stage, spacing=0))
        self.keys = [
            Key("Return|Enter", self.fix, "Fix it as shown", repeats=False),
            Key("X", self.dismiss, "Dismiss it for good", repeats=False),
            Key("Right", partial(self._step, 1), "Choose another photo or class", "←, →"),
            Key("Left", partial(self._step, -1)),
            Key("L", self._pick_class, "Label as…"),
            Key(
                "Del|Ctrl+Backspace",
                self._remove,
                "Remove the photo from the project",
                repeats=False,
            ),
            Key("Space", self.list.advance, "Leave it for later"),
            Key("O", self._open, "Open on the Label page"),
        ]
        install(self.list, self.keys)
        self.keys.append(Key("Q", self._next_kind, "The next kind of finding"))
        QShortcut(QKeySequence("Q"), self, self._next_kind)
        QShortcut(QKeySequence("Esc"), self, self.take_keyboard)
        checking.changed.connect(self._refresh)
        self.tabs.changed.connect(self._refresh)
        self.list.moved.connect(self._show_current)
        self.evidence.chosen.connect(self._choose)
        for tab in self.tabs.buttons:
            tab.clicked.connect(lambda: self.show_kind(self.kind))

    @property
    def kind(self) -> Kind:
        return list(_KINDS)[self.tabs.current]

    def take_keyboard(self) -> None:
        (self.list if self.list.listed else self.tabs.buttons[self.tabs.current]).setFocus()

    def show_kind(self, kind: Kind) -> None:
        self._picked = True
        self.tabs.buttons[list(_KINDS).index(kind)].setChecked(True)
        self.take_keyboard()

    def fix(self) -> None:
        if finding := self.list.current:
            self._apply(fixes.fix(self.list.findings, finding, self._choice))

    def dismiss(self) -> None:
        if finding := self.list.current:
            self._apply(fixes.dismiss(self.list.findings, finding))

    def fix_all(self) -> None:
        findings = self.list.findings
        if self.kind == Kind.DUPLICATE:
            self._document.session.edit(curation.keep_firsts, findings.plain_duplicates)
        else:
            self._document.session.edit(curation.decide, findings.plain_claims)
        self._document.on_notice(
            f"{self.bulk.text()}: done. No file was touched, and Undo takes it back."
        )
        self.take_keyboard()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _apply(self, fix: fixes.Fix) -> None:
        self._picked = True
        self._document.session.edit(fix)
        self.list.advance()

    def _remove(self) -> None:
        if finding := self.list.current:
            self._apply(fixes.remove(finding, self._choice))

    def _pick_class(self) -> None:
        findings = self.list.findings
        if finding := self.list.current:
            picker = ClassPicker(self, "Label as", findings.snapshot.classes, may_create=True)
            picker.chosen.connect(lambda name: self._apply(fixes.relabel(findings, finding, name)))
            picker.open()

    def _open(self) -> None:
        if finding := self.list.current:
            self.items_wanted.emit(list(finding.ids), self.list.findings.summary(finding))

    def _next_kind(self) -> None:
        kinds, found = list(_KINDS), self._checking.findings.by_kind
        following = kinds[self.tabs.current + 1 :] + kinds
        self.show_kind(next((each for each in following if found[each]), following[0]))

    def _step(self, by: int) -> None:
        if (finding := self.list.current) and (count := fixes.choice_count(finding)):
            self._choose((self._choice + by) % count)

    def _choose(self, choice: int) -> None:
        if (finding := self.list.current) and fixes.choice_count(finding):
            self._choice = choice
            self._show_current()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        checking, findings = self._checking, self._checking.findings
        if not self._picked and not findings.by_kind[self.kind] and findings.count:
            first = next(n for n, each in enumerate(_KINDS) if findings.by_kind[each])
            self.tabs.buttons[first].setChecked(True)
        for tab, (kind, (title, _)) in zip(self.tabs.buttons, _KINDS.items(), strict=True):
            tab.setText(f"{title}  {len(found):,}" if (found := findings.by_kind[kind]) else title)
        had_any = bool(self.list.listed)
        self.list.show_findings(findings, self.kind)
        self._stage.setCurrentIndex(bool(self.list.listed))
        if had_any != bool(self.list.listed):
            self.take_keyboard()
        self.again.setEnabled(not checking.job and bool(len(findings.snapshot.items)))
        self.again.setText("Checking…" if checking.job else "Check again")
        self.empty.say(*self._nothing_listed())
        plain, bulk = 0, ""
        if self.kind == Kind.DUPLICATE:
            plain = sum(len(each) - 1 for each in findings.plain_duplicates)
            bulk = f"Remove {counted(plain, 'spare copy')}"
            self.bulk.setToolTip("Keep the best of each group whose labels agree")
        elif self.kind == Kind.CONFLICT:
            plain = len(findings.plain_claims)
            bulk = f"Take {counted(plain, 'claimed label')}"
            self.bulk.setToolTip("Wherever just one other label is claimed")
        self.bulk.setText(bulk)
        self._bulk_bar.setVisible(plain > 1)

    def _nothing_listed(self) -> tuple[str, str]:
        checking, findings = self._checking, self._checking.findings
        if not len(self._document.board.snapshot.items):
            return "Nothing to check yet", "Take in some photos first."
        if checking.problem:
            return "The check did not finish", checking.problem
        if not findings.evidence.version:
            return "Checking…", "Looking for duplicates, doubtful labels and poor photos."
        unread = findings.evidence.unread
        advice = "Press Q for the next kind." if findings.count else "The set is ready to split."
        return "Nothing of this kind", advice + f" {unread:,} could not be read." * bool(unread)

    def _show_current(self) -> None:
        if (finding := self.list.current) is None:
            return
        findings = self.list.findings
        if self._shown != (finding.kind, finding.ids) or self._choice >= fixes.choice_count(
            finding
        ):
            self._shown, self._choice = (finding.kind, finding.ids), fixes.first_choice(finding)
        self.evidence.show_finding(findings, finding, self._choice)
        self.title.setText(findings.summary(finding))
        doubt = f" Chance of a wrong label: {percent(min(finding.score, 0.99))}."
        self._about.setText(_KINDS[finding.kind][1] + doubt * (finding.kind == Kind.LABEL))
        action = fixes.describe(findings, finding, self._choice)
        self.fix_button.setText(literal(action if len(action) < 40 else f"{action[:38]}…"))
        self._dismiss.setText(_DISMISSALS.get(finding.kind, "Dismiss"))
        choosing = "  ·  ← → choose" * bool(fixes.choice_count(finding))
        self.advice.setText(f"Enter fixes  ·  X dismisses{choosing}  ·  L label  ·  F1 all keys")
