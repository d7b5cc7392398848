"""Every edit to a class, as the menu and the keys of a list of classes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QColorDialog, QMenu

from gridlens.core.project import class_edits
from gridlens.core.project.names import class_named
from gridlens.core.project.snapshot import Class

from ..models.document import Document
from .class_picker import ClassPicker
from .dialogs import DEFECT_TITLES, ClassDialog, NameDialog, confirm
from .keys import MENU_KEY, Key, beside_current, install


class ClassActions(QObject):
    def __init__(
        self, view: QAbstractItemView, document: Document, current: Callable[[], Class | None]
    ) -> None:
        super().__init__(view)
        self._view, self._document, self._edit = view, document, document.session.edit

        def on_current(change: Callable[[Class], object]) -> Callable[[], object]:
            return lambda: (target := current()) and change(target)

        self.keys = [
            Key("F2", on_current(self.rename), "Rename the class"),
            Key("Del", on_current(self._delete), "Delete the class"),
            Key(
                MENU_KEY,
                on_current(lambda e: self.popup(e, beside_current(view))),
                "The class's menu",
            ),
        ]
        install(view, self.keys)

    def popup(self, target: Class, point: QPoint) -> None:
        self.menu_for(target).popup(point)

    def menu_for(self, target: Class) -> QMenu:
        menu = QMenu(self._view)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.addAction("Rename…\tF2", lambda: self.rename(target))
        menu.addAction("Describe, or set a target…", lambda: self.describe(target))
        menu.addAction("Colour…", lambda: self._recolour(target))
        keys = menu.addMenu("Key")
        for key in (*class_edits.HOTKEYS, ""):
            choose = keys.addAction(
                key or "None", partial(self._edit, class_edits.set_hotkey, target.id, key)
            )
            choose.setCheckable(True)
            choose.setChecked(key == target.hotkey)
        defect = menu.addMenu("Defect")
        for severity, title in enumerate(DEFECT_TITLES):
            mark = partial(self._edit, class_edits.set_defects, {target.id: severity})
            choose = defect.addAction(title, mark)
            choose.setCheckable(True)
            choose.setChecked(severity == target.severity)
        merge = menu.addAction("Merge into…", lambda: self._merge(target))
        merge.setEnabled(bool(self._others(target)))
        menu.addSeparator()
        menu.addAction("Delete class\tDel", lambda: self._delete(target))
        return menu

    def rename(self, target: Class) -> None:
        def rename(name: str) -> None:
            if not (other := name.strip() and class_named(self._others(target), name)):
                self._edit(class_edits.rename_class, target.id, name)
            elif confirm(self._view, f"“{other.name}” exists. Merge “{target.name}” into it?"):
                self._edit(class_edits.merge_classes, target.id, other.id)

        NameDialog(self._view, "Rename", f"Rename “{target.name}”", target.name, rename).open()

    def describe(self, target: Class) -> None:
        dialog = ClassDialog(self._view, target, self._document.board.snapshot.goal)

        def save() -> None:
            described = dialog.description.text(), dialog.target.value()
            self._edit(class_edits.describe_class, target.id, *described)

        dialog.accepted.connect(save)
        dialog.open()

    def _others(self, target: Class) -> list[Class]:
        return [each for each in self._document.board.snapshot.classes if each.id != target.id]

    def _recolour(self, target: Class) -> None:
        dialog = QColorDialog(QColor(target.colour), self._view)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(
            lambda colour: self._edit(class_edits.recolour_class, target.id, colour.name())
        )
        dialog.open()

    def _merge(self, target: Class) -> None:
        others = self._others(target)
        picker = ClassPicker(self._view, f"Merge “{target.name}” into", others, may_create=False)
        ids = {each.name: each.id for each in others}
        picker.chosen.connect(
            lambda name: self._edit(class_edits.merge_classes, target.id, ids[name])
        )
        picker.open()

    def _delete(self, target: Class) -> None:
        self._edit(class_edits.delete_class, target.id)
        if not self._document.session.read_only:
            self._document.on_notice(f"Deleted the class “{target.name}”. Undo brings it back.")
