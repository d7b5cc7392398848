"""What the window remembers between launches."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from gridlens.core.folders import data_folder

MAX_RECENT = 8


class Settings:
    def __init__(self) -> None:
        self._store = QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)

    @property
    def recent(self) -> list[Path]:
        stored = self._store.value("recent", [], list)
        return [Path(each) for each in stored] if isinstance(stored, list) else []

    def remember(self, project: Path) -> None:
        paths = [project, *(each for each in self.recent if each != project)]
        self._put("recent", [str(each) for each in paths[:MAX_RECENT]])

    @property
    def theme(self) -> str:
        return str(self._store.value("theme", "System"))

    @theme.setter
    def theme(self, choice: str) -> None:
        self._put("theme", choice)

    @property
    def geometry(self) -> QByteArray:
        stored = self._store.value("geometry")
        return stored if isinstance(stored, QByteArray) else QByteArray()

    @geometry.setter
    def geometry(self, value: QByteArray) -> None:
        self._put("geometry", value)

    def _put(self, name: str, value: object) -> None:
        self._store.setValue(name, value)
        self._store.sync()
