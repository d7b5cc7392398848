"""Questions about an import or a class, and the import report."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QDialog,
    QGridLayout,
    QLineEdit,
    QMessageBox,
    QRadioButton,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from gridlens.core.errors import counted
from gridlens.core.importing import ImportReport
from gridlens.core.jobs.worker import Job
from gridlens.core.project.names import MAX_NAME_LENGTH, MAX_NOTE_LENGTH
from gridlens.core.project.snapshot import MAX_GOAL, SEVERITIES, Class
from gridlens.core.session.dropping import Drop, FolderUse

from .basics import ElidedLabel, Part, button, column, form, frame, label, row, scrolling, tooltip
from .choices import choices

_LISTED_FILES = 2000
DEFECT_TITLES = ("Not a defect", *(f"{each.capitalize()} severity" for each in SEVERITIES[1:]))


def confirm(parent: QWidget, question: str) -> bool:
    buttons = QMessageBox.StandardButton
    answer = QMessageBox.question(
        parent, "Gridlens", question, buttons.Yes | buttons.No, buttons.No
    )
    return answer == buttons.Yes


def confirm_cancel(parent: QWidget, job: Job) -> bool:
    question = f"Discard {job.title.lower()}, and all that it has learned so far?"
    return not job.precious or confirm(parent, question)


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)

    def fill(self, heading: str, body: Iterable[Part], confirm: str, *others: QWidget) -> None:
        self.confirm = button(confirm, self.accept, "primary")
        self.confirm.setDefault(True)
        top, buttons = label(heading, "heading", wrap=True), row(None, *others, self.confirm)
        self.setLayout(column(top, *body, 6, buttons, margins=20))


class NameDialog(Dialog):
    def __init__(
        self, parent: QWidget, title: str, heading: str, name: str, then: Callable[[str], object]
    ) -> None:
        super().__init__(parent, title)
        self.name = QLineEdit(name, maxLength=MAX_NAME_LENGTH)
        self.name.setAccessibleName(heading)
        self.name.selectAll()
        self.fill(heading, [self.name], title, button("Cancel", self.reject))
        self.setMinimumWidth(420)
        self.accepted.connect(lambda: then(self.name.text()))


class ImportDialog(Dialog):
    """Asked only when a drop has sub-folders or comes from a card."""

    def __init__(
        self, parent: QWidget, drop: Drop, ask_folders: bool, copy_to: Path | None
    ) -> None:
        super().__init__(parent, "Add photos")
        self.setMinimumWidth(500)
        self.choices = {
            FolderUse.IGNORE: QRadioButton("Just add the photos"),
            FolderUse.NAME_CLASSES: QRadioButton(
                "Make a class of each folder; I will pick the examples"
            ),
            FolderUse.LABEL: QRadioButton("Make a class of each folder, and label its photos"),
        }
        self.choices[FolderUse.IGNORE].setChecked(True)
        self._drop, self.innermost = drop, QCheckBox("Go by the innermost folders")
        self.copy = QCheckBox("Copy the photos to this computer first")
        self.copy.setChecked(copy_to is not None)
        body: list[Part] = []
        if ask_folders:
            self.innermost.setChecked(drop.prefers_innermost)
            listing = label(_folders(self.drop), "muted", wrap=True)
            self.innermost.toggled.connect(lambda: listing.setText(_folders(self.drop)))
            self.innermost.toggled.connect(self.adjustSize)
            deeper = [self.innermost] if drop.innermost else []
            body += [listing, *deeper, column(*self.choices.values(), spacing=0)]
        if copy_to:
            why = f"They are on a removable drive. The copies go to {copy_to}."
            body += [self.copy, label(why, "muted", wrap=True)]
        heading = f"Add {counted(len(drop.found.photos), 'photo')}"
        self.fill(heading, body, "Add", button("Cancel", self.reject))

    @property
    def drop(self) -> Drop:
        return (self.innermost.isChecked() and self._drop.innermost) or self._drop

    @property
    def folder_use(self) -> FolderUse:
        return next(use for use, choice in self.choices.items() if choice.isChecked())


def _folders(drop: Drop) -> str:
    names = [f"{name} ({count:,})" for name, count in drop.classes.items()]
    more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return f"They are in {len(names):,} folders: {', '.join(names[:8])}{more}."


class ReportDialog(Dialog):
    def __init__(self, parent: QWidget, report: ImportReport) -> None:
        super().__init__(parent, "Import report")
        entries = report.remarks
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["File", "Why", "Folder"])
        for path, reason in entries[:_LISTED_FILES]:
            item = QTreeWidgetItem(self.table, [path.name, reason, str(path.parent)])
            item.setToolTip(2, tooltip(str(path)))
        self.table.setColumnWidth(0, 190)
        self.table.resizeColumnToContents(1)
        body: list[Part] = [self.table]
        if len(entries) > _LISTED_FILES:
            body.append(
                label(f"The first {_LISTED_FILES:,} are shown. Copy gives them all.", "muted")
            )
        text = "\n".join(f"{path}: {reason}" for path, reason in entries)
        copy = button("Copy the list", lambda: QApplication.clipboard().setText(text))
        self.fill(report.summary(), body, "Close", copy)
        self.resize(820, 400)


class DefectsDialog(Dialog):
    def __init__(self, parent: QWidget, classes: Sequence[Class]) -> None:
        super().__init__(parent, "Defects")
        self.choices = {each.id: choices("Severity", DEFECT_TITLES) for each in classes}
        table = QGridLayout()
        for line, each in enumerate(classes):
            name, choice = ElidedLabel(), self.choices[each.id]
            name.setText(each.name)
            choice.setCurrentIndex(each.severity)
            table.addWidget(name, line, 0)
            table.addWidget(choice, line, 1)
        table.setRowStretch(len(classes), 1)
        why = label("Each item takes its class's severity, unless you give it another.", "muted")
        body = why, scrolling(frame("", table))
        self.fill("Which classes are defects?", body, "Save", button("Cancel", self.reject))
        self.resize(480, min(190 + 38 * len(classes), 520))
        next(iter(self.choices.values()), self.confirm).setFocus()

    @property
    def severities(self) -> dict[int, int]:
        return {class_id: choice.currentIndex() for class_id, choice in self.choices.items()}


class ClassDialog(Dialog):
    def __init__(self, parent: QWidget, shown: Class, goal: int) -> None:
        super().__init__(parent, "Describe the class")
        self.description = QLineEdit(shown.description, maxLength=MAX_NOTE_LENGTH)
        self.description.setPlaceholderText("What belongs in it, and what does not")
        self.target = QSpinBox(maximum=MAX_GOAL, value=shown.target)
        self.target.setSpecialValueText(f"The goal, {goal:,}")
        body = form({"Description": self.description, "Target": self.target})
        self.fill(shown.name, [body], "Save", button("Cancel", self.reject))
        self.setMinimumWidth(520)
