"""Curating, last tab: the split, the frozen data set and the class pack."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QHeaderView,
    QLineEdit,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from gridlens.core.curating import packs
from gridlens.core.curating.dataset import DataSet, Terms
from gridlens.core.curating.splitting import USUAL_SHARES, split_counts, split_state
from gridlens.core.errors import Cancelled, GridlensError, counted
from gridlens.core.labelling import DATA_CARD
from gridlens.core.likeness.groups import TOGETHER
from gridlens.core.project import curation
from gridlens.core.project.snapshot import SplitRule

from ..models.checking import Checking
from ..models.document import Document
from ..widgets import files
from ..widgets.basics import button, card, card_columns, column, form, label, row, share_undo
from ..widgets.choices import choices
from ..widgets.dialogs import confirm

_BY = "Item: every class in every part", "Class: base, validation and novel"
_TOGETHER = "Nothing else", "Each folder", "Each asset"


class HandOnView(QWidget):
    def __init__(self, document: Document, checking: Checking) -> None:
        super().__init__()
        self._document, self._checking = document, checking
        self._rule: SplitRule | None = None
        self._credit = ""
        self._written: Path | None = None
        self.by, self.together = choices("Split by", _BY), choices("Also keep together", _TOGETHER)
        self.validation, self.test = (QSpinBox(maximum=90, suffix=" %") for _ in range(2))
        self.seed = QSpinBox(maximum=999_999)
        self.split_button = button("Split", self.split, "primary", "shuffle")
        self.state, self.table = (
            label(wrap=True),
            QTreeWidget(),
        )
        self.table.setAccessibleName("Items of each class in each part")
        self.table.setRootIsDecorated(False)
        self.table.setMinimumHeight(110)
        numbers = row(
            *(
                form({n: f})
                for n, f in (
                    ("Validation", self.validation),
                    ("Test", self.test),
                    ("Seed", self.seed),
                )
            ),
            spacing=14,
        )
        told = row(self.state, self.split_button)
        told.setStretch(0, 1)
        split = card(
            "shuffle",
            "Split",
            "Duplicates, regions of one photo and files of one shot always stay in one part, "
            "here and in every score that Gridlens shows.",
            form({"Split by": self.by, "Also keep together": self.together}),
            numbers,
            told,
            self.table,
        )
        self.credit = QLineEdit(
            placeholderText="Who made the photos and labels, and the licence", maxLength=2000
        )
        self.keep_metadata = QCheckBox("Keep GPS positions and serial numbers")
        self.open_findings, self.result = label(role="caution", wrap=True), label(wrap=True)
        self.save_set = button("Export data set…", self.ask_dataset, "primary", "export")
        self._open_card = button("Open the data card", self._show_card)
        dataset = card(
            "folders",
            "Data set",
            "A frozen copy of every labelled item, in class folders that ImageFolder loads, with "
            "a manifest of hashes and splits, and a data card with a contact sheet.",
            form({"Credit": self.credit}),
            self.keep_metadata,
            self.open_findings,
            self.result,
            row(None, self._open_card, self.save_set),
        )
        self.save_pack, self.packed = (
            button("Save class pack…", self.ask_pack, icon="package"),
            label(wrap=True),
        )
        pack = card(
            "package",
            "Class pack",
            "One small file with the classes, a few examples of each and the model in use. "
            "Dropped on Gridlens on a field laptop, it classifies at once.",
            self.packed,
            row(None, self.save_pack),
        )
        for each in (self.result, self._open_card, self.packed):
            each.hide()
        self.setLayout(card_columns(column(split), column(dataset, pack, None, spacing=12)))
        share_undo(self.validation, self.test, self.seed, self.credit)
        self.by.activated.connect(self._take_usual_shares)
        self.credit.editingFinished.connect(self._keep_credit)
        checking.changed.connect(self._refresh)

    def take_keyboard(self) -> None:
        self.split_button.setFocus()

    @property
    def rule(self) -> SplitRule:
        by, together = (
            list(USUAL_SHARES)[self.by.currentIndex()],
            TOGETHER[self.together.currentIndex()],
        )
        return SplitRule(
            by, self.seed.value(), self.validation.value(), self.test.value(), together
        )

    def split(self, then: Callable[[], None] = lambda: None) -> None:
        document, relay = self._document, self._document.background.relay

        def ended(outcome: str | GridlensError) -> None:
            self.split_button.setEnabled(True)
            if isinstance(outcome, str):
                document.on_notice(outcome)
                then()
            elif not isinstance(outcome, Cancelled):
                document.on_failure(outcome, None)

        self.split_button.setEnabled(False)
        document.session.curating.split(self.rule, relay(ended), relay(ended))

    def ask_dataset(self) -> None:
        """The split is that which the card beside it shows."""
        session, changed = self._document.session, self.rule != self._rule
        question = "The split's settings have changed. Split afresh with them, then export?"
        if (
            changed
            and self._checking.findings.curation.splits.any()
            and not confirm(self, question)
        ):
            return
        if path := files.ask_new_folder(
            self,
            "Where should the data set go?",
            session.path.with_name(f"{session.path.stem} data set"),
        ):
            terms = Terms(self.keep_metadata.isChecked(), self.credit.text().strip())
            export = partial(
                session.exports.dataset,
                path,
                terms,
                self._document.background.relay(self._exported),
            )
            if changed:
                self.split(export)
            else:
                export()

    def ask_pack(self) -> None:
        session = self._document.session

        def written(summary: str) -> None:
            self.packed.setText(summary)
            self.packed.show()

        if path := files.ask_target(
            self, "Save the class pack", "Class pack", session.path.with_suffix(packs.SUFFIX)
        ):
            session.exports.pack(path, self._document.background.relay(written))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _keep_credit(self) -> None:
        if self.credit.isModified() and not self._document.session.read_only:
            self._document.session.edit(curation.set_credit, self.credit.text().strip())

    def _exported(self, written: DataSet) -> None:
        self._written = written.folder
        self.result.setText(f"{written.summary()} Version {written.version}.")
        self.result.show()
        self._open_card.show()
        if not self.isVisible():
            self._document.on_notice(written.summary())

    def _show_card(self) -> None:
        if self._written:
            files.show(self._written / DATA_CARD)

    def _take_usual_shares(self) -> None:
        shares = list(USUAL_SHARES.values())[self.by.currentIndex()]
        for field, share in zip((self.validation, self.test), shares, strict=True):
            field.setValue(share)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        findings = self._checking.findings
        snapshot, rule = findings.snapshot, findings.snapshot.split_rule
        if rule != self._rule:
            self._rule = rule
            self.by.setCurrentIndex(list(USUAL_SHARES).index(rule.by))
            self.together.setCurrentIndex(TOGETHER.index(rule.together))
            for field, value in zip(
                (self.seed, self.validation, self.test), rule[1:4], strict=True
            ):
                field.setValue(value)
        if findings.curation.credit != self._credit:
            self._credit = findings.curation.credit
            self.credit.setText(self._credit)
        counts = split_counts(snapshot, findings.curation.splits[snapshot.example_rows])
        self.state.setText(split_state(counts, rule))
        self._show_counts([*zip(snapshot.class_names, counts.tolist(), strict=True)], rule)
        self.open_findings.setText(
            f"The Check tab still lists {counted(findings.count, 'finding')}."
        )
        self.open_findings.setVisible(bool(findings.count))
        self.split_button.setEnabled(bool(len(snapshot.example_rows)))
        self.save_set.setEnabled(bool(len(snapshot.example_rows)))
        self.save_pack.setEnabled(self._document.board.classes_with_examples > 1)

    def _show_counts(self, classes: list[tuple[str, list[int]]], rule: SplitRule) -> None:
        self.table.clear()
        self.table.setHeaderLabels(
            ["Class", *(each.title() for each in rule.names[1:]), "Not split"]
        )
        lines = [self.table.headerItem()]
        for name, (unsplit, *parts) in sorted(classes, key=lambda each: each[0].casefold()):
            cells = (f"{count:,}" if count else "–" for count in (*parts, unsplit))
            lines.append(QTreeWidgetItem(self.table, [name, *cells]))
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for number in range(1, header.count()):
            header.resizeSection(number, 68)
            for line in lines:
                line.setTextAlignment(
                    number, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                )
