"""The main window: opening and closing projects, and taking drops."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from gridlens.core.curating.packs import SUFFIX as PACK_SUFFIX
from gridlens.core.curating.packs import Pack, read_pack
from gridlens.core.errors import DamagedProject, GridlensError
from gridlens.core.features.weights import PACK_SUFFIX as MODEL_SUFFIX
from gridlens.core.features.weights import install_weights
from gridlens.core.folders import absolute, projects_folder
from gridlens.core.imaging.scan import no_photos
from gridlens.core.project import backups
from gridlens.core.project.snapshot import Snapshot
from gridlens.core.project.store import SUFFIX, Project
from gridlens.core.session.dropping import Drop, FolderUse, copies_folder, new_project_path

from .menus import Menus
from .models.background import Background
from .models.settings import Settings
from .pages.welcome import WelcomePage
from .theme import SCHEMES, app_icon, theme
from .widgets import files
from .widgets.banners import Banners
from .widgets.basics import column, frame
from .widgets.class_list import dropped_paths
from .widgets.dialogs import ImportDialog, confirm
from .widgets.status import StatusBar
from .workspace import Page, Workspace


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.settings, self.background = Settings(), Background(self)
        theme.choose(self.settings.theme if self.settings.theme in SCHEMES else "System")
        self.workspace: Workspace | None = None
        self.banners, self.status, self.welcome = Banners(self), StatusBar(), WelcomePage()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.welcome)
        layout = column(self.banners, self._stack, spacing=0)
        layout.setStretch(1, 1)
        self.setCentralWidget(frame("", layout))
        self.setStatusBar(self.status)
        self.menus = Menus(self)
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self.settings.geometry):
            room = self.screen().availableSize()
            self.resize((room * 0.9).boundedTo(QSize(1440, 900)))
            if room.height() < 900:
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self.welcome.files_wanted.connect(self.ask_photos)
        self.welcome.folder_wanted.connect(self.ask_folder)
        self.welcome.new_wanted.connect(self.ask_new)
        self.welcome.open_wanted.connect(self.ask_open)
        self.welcome.sample_wanted.connect(self.open_sample)
        self.welcome.project_wanted.connect(self.open_project)
        self._show_project()

    def take_paths(self, paths: Sequence[Path], class_name: str | None = None) -> None:
        """Open a project, or add photos, tables, boxes or a pack. These start one at need."""
        if len(paths) == 1 and paths[0].suffix.lower() == SUFFIX:
            self.open_project(paths[0])
        elif len(paths) == 1 and paths[0].suffix.lower() == PACK_SUFFIX:
            self._later(lambda: read_pack(paths[0]), self._take_pack)
        elif paths and all(each.suffix.lower() == MODEL_SUFFIX for each in paths):
            self._later(lambda: _install_models(paths), self._models_installed)
        elif len(paths) == 1 and paths[0].suffix.lower() in files.BOX_SUFFIXES and self.workspace:
            self.workspace.session.exports.take_boxes(paths[0])
        elif paths:
            self.status.showMessage("Looking for photos…")
            self._later(lambda: Drop.of(paths), lambda drop: self._add(drop, class_name))

    def open_project(self, path: Path, *, create: bool = False) -> bool:
        """The open project stays open unless the new one can take its place."""
        if self.workspace and self.workspace.path == absolute(path):
            return True
        with ExitStack() as unwanted:
            try:
                project = unwanted.enter_context(Project(path, create=create))
                project.snapshot()  # damaged rows show only once they are read
            except GridlensError as error:
                self.show_error(error)
                return False
            if not self.close_project():
                return False
            unwanted.pop_all()
        self.workspace = workspace = Workspace(project, self.banners)
        workspace.damaged.connect(self.show_error)
        workspace.label_page.files_wanted.connect(self.ask_photos)
        workspace.regions_page.files_wanted.connect(self.ask_photos)
        workspace.curate_page.folder_wanted.connect(self.ask_folder)
        workspace.label_page.folder_wanted.connect(self.ask_folder)
        workspace.label_page.classes.list.files_dropped.connect(self.take_paths)
        workspace.document.board_changed.connect(self._show_contents)
        workspace.document.jobs_changed.connect(self._show_work)
        self._stack.setCurrentIndex(self._stack.addWidget(workspace))
        workspace.show_page(Page.LABEL)
        self.settings.remember(project.path)
        self._show_project()
        return True

    def close_project(self) -> bool:
        workspace = self.workspace
        if workspace:
            question = "Photos are still being added. Stop, and keep those added so far?"
            if workspace.session.intake.is_importing and not confirm(self, question):
                return False
            question = "An export is still being written. Stop, and leave it unwritten?"
            if workspace.session.exports.is_busy and not confirm(self, question):
                return False
            self.workspace = None
            workspace.hide()  # which commits what was being typed or drawn
            workspace.document.close()
            self._stack.removeWidget(workspace)
            workspace.deleteLater()
        self.banners.clear()
        self._show_project()
        return True

    def open_sample(self) -> None:
        from gridlens.core.sample import sample_project

        def opened(path: Path) -> None:
            if self.open_project(path):
                text = (
                    "These pictures are drawn, not photographed. Solid tags are examples and "
                    "outlined ones are predictions: press Enter to accept one, or a class's "
                    "number to correct it."
                )
                self.banners.say("sample", text, warning=False)

        self.status.showMessage("Drawing the sample…")
        self._later(sample_project, opened)

    def ask_new(self) -> None:
        suggested = projects_folder() / f"Inspection{SUFFIX}"
        path = files.ask_target(self, "New project", "Gridlens project", suggested, is_export=False)
        if path and path.exists():
            self.show_error(
                GridlensError(f"{path} already exists and was kept. Open it, or pick another name.")
            )
        elif path:
            self.open_project(path, create=True)

    def ask_open(self) -> None:
        if path := files.ask_existing(
            self, "Open project", "Project or class pack", SUFFIX, PACK_SUFFIX
        ):
            if path.suffix.lower() == PACK_SUFFIX:
                self._later(lambda: read_pack(path), self._open_pack)
            else:
                self.open_project(path)

    def ask_model_pack(self) -> None:
        if path := files.ask_existing(self, "Install a model pack", "Model pack", MODEL_SUFFIX):
            self.take_paths([path])

    def ask_photos(self) -> None:
        self.take_paths(files.ask_photos(self))

    def ask_folder(self) -> None:
        if folder := files.ask_folder(self, "Add a folder"):
            self.take_paths([folder])

    def choose_theme(self, choice: str) -> None:
        self.settings.theme = choice
        theme.choose(choice)

    def show_error(self, error: GridlensError) -> None:
        if isinstance(error, DamagedProject):
            restore = partial(self._later, partial(backups.restore, error.path), self.open_project)
            text = f"{error.path} is damaged. It has an automatic backup of {error.backed_up}."
            self.banners.say("damage", text, {"Restore the backup": restore})
        else:
            self.banners.say("error", str(error))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)
        self.welcome.highlight(event.isAccepted())

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # never a move: the source would delete
        event.setAccepted(bool(dropped_paths(event.mimeData())))

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.welcome.highlight(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.welcome.highlight(False)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.take_paths(dropped_paths(event.mimeData()))

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.close_project())
        if event.isAccepted():
            self.settings.geometry = self.saveGeometry()
            self.background.close()

    def _later[Result](self, work: Callable[[], Result], then: Callable[[Result], object]) -> None:
        def done(result: Result) -> None:
            self.status.clearMessage()
            then(result)

        def failed(error: GridlensError) -> None:
            self.status.clearMessage()
            self.show_error(error)

        self.background.run(work, done, failed)

    def _workspace_or_new(self, project: Path) -> Workspace | None:
        if self.workspace is None and self.open_project(project, create=True):
            self.banners.toast.say(f"Started {project}. Every edit is saved there.")
        return self.workspace

    def _models_installed(self, names: str) -> None:
        self.banners.toast.say(f"Installed the weights of {names}.")

    def _open_pack(self, pack: Pack) -> None:
        if self.close_project():
            self._take_pack(pack)

    def _take_pack(self, pack: Pack) -> None:
        if workspace := self._workspace_or_new(new_project_path(pack.path.stem)):
            workspace.session.curating.take_pack(pack)

    def _add(self, drop: Drop, class_name: str | None) -> None:
        if not drop.found.photos:
            if not drop.tables:
                self.show_error(no_photos(drop.found.skipped))
            elif drop.tables.labels and not self.workspace:
                self.show_error(GridlensError("Drop the table together with its photos."))
            elif workspace := self._workspace_or_new(drop.new_project_path()):
                workspace.session.curating.take_tables(lambda: drop.tables)
            return
        curating = bool(self.workspace and self.workspace.curate_page.isVisible())
        project = self.workspace.path if self.workspace else drop.new_project_path()
        copy_to = copies_folder(project) if drop.offers_copy(project) else None
        ask_folders = bool(drop.classes) and class_name is None

        def start(chosen: Drop, folders: FolderUse, copy: bool) -> None:
            if workspace := self._workspace_or_new(project):
                workspace.show_page(Page.CURATE if curating else Page.LABEL)
                plan = chosen.plan(folders, class_name, copy_to if copy else None)
                workspace.session.intake.import_photos(plan)

        if ask_folders or copy_to:
            dialog = ImportDialog(self, drop, ask_folders, copy_to)
            dialog.accepted.connect(
                lambda: start(dialog.drop, dialog.folder_use, dialog.copy.isChecked())
            )
            dialog.choices[FolderUse.LABEL].setChecked(
                curating and ask_folders and not drop.tables.labels
            )
            dialog.open()
        else:
            start(drop, FolderUse.IGNORE, copy=False)

    def _show_project(self) -> None:
        name = self.workspace.path.stem.replace("[*]", "[*][*]") if self.workspace else ""
        self.setWindowTitle(f"{name} – Gridlens" if name else "Gridlens")
        self.welcome.show_recent(self.settings.recent)
        self.menus.show_project()
        self._show_contents()
        self._show_work()

    def _show_contents(self) -> None:
        workspace = self.workspace
        board = workspace.document.board if workspace else None
        self.status.show_contents(board, bool(workspace and workspace.session.read_only))
        self.menus.show_history(board.snapshot if board else Snapshot())

    def _show_work(self) -> None:
        session = self.workspace.session if self.workspace else None
        self.status.show_work(
            session.jobs if session else [], session.intake.device if session else None
        )


def _install_models(paths: Sequence[Path]) -> str:
    return " and ".join(each.title for path in paths for each in install_weights(path))
