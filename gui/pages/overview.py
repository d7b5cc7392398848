"""Curating, first tab: each class against its target, and the set on a map with a lasso."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QCheckBox, QSplitter, QStackedWidget

from gridlens.core.arrays import Ints
from gridlens.core.curating.atlas import Atlas, Plotted
from gridlens.core.curating.targets import standings
from gridlens.core.errors import Cancelled, GridlensError
from gridlens.core.jobs.worker import Job
from gridlens.core.project import class_edits
from gridlens.core.project.names import free_name
from gridlens.core.project.snapshot import Class

from ..models.document import Document
from ..widgets.atlas_view import AtlasView
from ..widgets.basics import ElidedLabel, EmptyState, button, column, frame, icon_button, label, row
from ..widgets.class_actions import ClassActions
from ..widgets.class_panel import GoalBox
from ..widgets.dialogs import NameDialog
from ..widgets.inspector import Inspector
from ..widgets.keys import Key, install
from ..widgets.target_list import TargetList
from .deciding import DecidingPage

_SCROLLING = Qt.ScrollBarPolicy.ScrollBarAlwaysOff, Qt.ScrollBarPolicy.ScrollBarAlwaysOn


class OverviewView(DecidingPage):
    def __init__(self, document: Document, add_folder: Callable[[], object]) -> None:
        super().__init__(document)
        self._atlas, self._mapped = Atlas(), (-1, -1)  # for this class and this newest item
        self._job: Job | None = None
        self._lassoed: Ints | None = None
        self._plotting = False
        self.classes, self.map = TargetList(), AtlasView(document.thumbnails)
        self.editing = ClassActions(self.classes, document, self._current_class)
        self.inspector = Inspector(document, above=self.view)
        self.grid.zoom(-1)
        self._emptiest, self.pictures = QCheckBox("Emptiest first"), QCheckBox("Photos")
        self._title, self.description = ElidedLabel("heading"), ElidedLabel("muted")
        self._describe = icon_button(
            "pencil-simple", "Describe the class, or set its target (E)", self.ask_describe
        )
        self._add, self._again = (
            button("Add class folders…", add_folder, "primary"),
            button("Try again", self._remap),
        )
        self.empty, self._stage = (
            EmptyState("chart-pie-slice", self._add, self._again),
            QStackedWidget(),
        )
        for each in (self.empty, self.map):
            self._stage.addWidget(each)
        self.advice = ElidedLabel("muted")
        self.split_button = button("Split off…", self.ask_split, icon="git-branch")
        self.split_button.setToolTip("Make a new class of the selected part of a class (N)")
        self._label_button = button("Label as…", self.pick_class, "primary", "tag")
        whole = icon_button("corners-out", "Show the whole map", self.map.reset_zoom)
        top = row(
            column(self._title, self.description, spacing=0),
            self._describe,
            self.pictures,
            whole,
            margins=(14, 6, 10, 6),
        )
        footer = row(self.advice, self.split_button, self._label_button, margins=(14, 7, 14, 7))
        stack = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        for stretch, part in ((1, self._stage), (0, self.grid)):
            stack.addWidget(part)
            stack.setStretchFactor(stack.count() - 1, stretch)
        stack.setSizes([420, 130])
        for each_row in (top, footer):
            each_row.setStretch(0, 1)
        middle = column(frame("panel", top), stack, frame("footer", footer), spacing=0)
        middle.setStretch(1, 1)
        goal = row(label("Goal", "muted"), None, GoalBox(document), margins=(12, 7, 12, 7))
        side = column(
            row(self._emptiest, margins=(14, 6, 8, 2)),
            self.classes,
            frame("footer", goal),
            spacing=0,
        )
        self.arrange(
            (
                (frame("panel", side), 190, 240),
                (frame("", middle), 420, 760),
                (self.inspector, 230, 290),
            ),
            [
                Key("N", self.ask_split, "Split off as a new class…", in_menu=True),
                Key("E", self.ask_describe, "Describe the class, or set its target"),
                Key("P", self.pictures.toggle, "Photos or points on the map"),
                Key("+|=", partial(self.map.zoom_by, 1.5), "Zoom the map in or out", "+, -"),
                Key("-", partial(self.map.zoom_by, 1 / 1.5)),
            ],
        )
        QShortcut(QKeySequence("Esc"), self, self._escape)
        document.board_changed.connect(self._follow)
        document.jobs_changed.connect(self._keep_mapped)
        self.classes.chosen.connect(self._follow)
        self.classes.itemClicked.connect(self.take_keyboard)
        self.classes.itemDoubleClicked.connect(self.ask_describe)
        self.classes.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.classes.customContextMenuRequested.connect(self._show_class_menu)
        install(self.classes, [Key("Return|Enter", self.ask_describe)])
        self._emptiest.toggled.connect(self._follow)
        self.pictures.toggled.connect(self.map.show_pictures)
        self.pictures.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.map.lassoed.connect(self._lasso)
        self.grid.selection_changed.connect(self._show_selection)
        self.inspector.example_chosen.connect(lambda at: self.grid.select_rows(np.array([at])))

    def ask_describe(self) -> None:
        if shown := self._current_class():
            self.editing.describe(shown)

    def _current_class(self) -> Class | None:
        return self._document.board.snapshot.class_by_id.get(self.classes.class_id or 0)

    def _show_class_menu(self, point: QPoint) -> None:
        if shown := self._current_class():
            self.editing.popup(shown, self.classes.viewport().mapToGlobal(point))

    def ask_split(self) -> None:
        snapshot, rows = self.grid.board.snapshot, self.grid.selected_rows()
        source, own = snapshot.commonest_class(rows)
        if source:
            edit, ids = self._document.session.edit, snapshot.items.ids[own].tolist()

            def split(name: str) -> None:
                edit(class_edits.split_class, source.id, ids, name)

            heading = f"Move {snapshot.items.counted(own)} from “{source.name}” to a new class"
            heading += f", and leave the other {len(rows) - len(own):,}" * (len(own) < len(rows))
            NameDialog(
                self, "Split off", heading, free_name(snapshot.classes, source.name), split
            ).open()

    def showEvent(self, event: QShowEvent) -> None:
        snapshot, class_id = self._document.board.snapshot, self.classes.class_id
        if (
            class_id
            and not np.isin(
                snapshot.items.ids[snapshot.class_ids == class_id], self._atlas.ids
            ).all()
        ):
            self._mapped = -1, -1  # the class has gained items on another page
        self._follow()

    def _follow(self) -> None:
        if not self.isVisible():
            return
        snapshot = self._document.board.snapshot
        self.classes.show_standings(standings(snapshot, self._emptiest.isChecked()))
        shown = self.classes.standings[self.classes.currentRow()]
        self._title.setText(shown.name)
        self.description.setText(shown.description or "No description yet.")
        self._describe.setVisible(shown.class_id is not None)
        self._keep_mapped()
        self._plot()

    def _keep_mapped(self) -> None:
        stored = self._document.board.snapshot.stored
        class_id, newest = self._mapped
        if not self.isVisible() or (
            class_id == (self.classes.class_id or 0) and newest >= stored.newest_id
        ):
            return
        if not len(stored):
            advice = "Add people's class folders, a label table or a colleague's project."
            self._say("Start with some photos", advice, add=True)
        elif self._document.session.intake.is_reading:
            self._say("Waiting for the photos", "The map appears once they are analysed.")
        else:
            self._remap()

    def _remap(self) -> None:
        class_id, relay = self.classes.class_id, self._document.background.relay
        self._mapped = class_id or 0, self._document.board.snapshot.stored.newest_id

        def done(atlas: Atlas) -> None:
            if job is self._job:
                self._atlas, self._lassoed = atlas, None
                self.map.reset_zoom()
                self._say("Nothing to map", "No readable photo has this label yet.")
                self._plot()

        def failed(error: GridlensError) -> None:
            if job is self._job:
                self._say(
                    "The map stopped",
                    "" if isinstance(error, Cancelled) else str(error),
                    again=True,
                )

        if self._job:
            self._job.cancel()
        self._atlas = Atlas()
        self._job = job = self._document.session.curating.map(class_id, relay(done), relay(failed))
        self._say(
            "Drawing the map…",
            "Photos that look alike lie close together. Labels only colour them.",
        )
        self._plot()

    def _say(self, heading: str, advice: str, *, add: bool = False, again: bool = False) -> None:
        self.empty.say(heading, advice)
        self._add.setVisible(add)
        self._again.setVisible(again)
        self._stage.setCurrentWidget(self.empty)

    def _plot(self) -> None:
        atlas, board = self._atlas, self._document.board

        def done(plotted: Plotted) -> None:
            self._plotting = False
            if atlas is not self._atlas or board is not self._document.board:
                self._plot()
                return
            self.map.show_plotted(plotted)
            self._stage.setCurrentWidget(self.map if len(plotted.rows) else self.empty)
            was_empty = not len(self.grid.rows)
            self.grid.setVerticalScrollBarPolicy(_SCROLLING[bool(len(plotted.rows))])
            self.grid.setVisible(bool(len(board.snapshot.items)))
            self.grid.show_rows(board, self._listed_rows())
            if was_empty:
                self.grid.go_to(0)
            self._show_selection()

        if not self._plotting:
            self._plotting = True
            self._document.background.run(partial(atlas.on, board.snapshot), done, lambda _: None)

    def _listed_rows(self) -> Ints:
        _, atlas, rows, _ = self.map.plotted
        return rows if self._lassoed is None else rows[np.isin(atlas.ids, self._lassoed)]

    def _lasso(self, ids: Ints, adding: bool) -> None:
        ids = np.union1d(ids, self._lassoed) if adding and self._lassoed is not None else ids
        self._lassoed = ids if len(ids) else None
        self.grid.clearSelection()
        self.grid.show_rows(self.grid.board, self._listed_rows())
        if len(ids):
            self.grid.select_rows(self.grid.rows)
        self.take_keyboard()

    def _escape(self) -> None:
        """Back to the strip first; then out of the lasso."""
        if self.grid.hasFocus():
            self._lasso(np.empty(0, np.int64), False)
        self.take_keyboard()

    def _show_selection(self) -> None:
        snapshot, rows = self.grid.board.snapshot, self.grid.selected_rows()
        self.show_current()
        self.map.mark(snapshot.items.ids[rows])
        self._label_button.setEnabled(bool(len(rows)))
        self.split_button.setEnabled(snapshot.commonest_class(rows)[0] is not None)
        if len(rows) > 1:
            self.advice.setText(
                f"{snapshot.items.counted(rows)} selected  ·  Shift adds  ·  Esc clears"
            )
        else:
            self.advice.setText(
                "Drag to lasso  ·  Scroll to zoom  ·  Right-drag to pan" * bool(len(self.grid.rows))
            )
