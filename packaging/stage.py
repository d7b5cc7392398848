"""Run in the build's own environment: gathers the weights and icons that the app is frozen with."""

import sys
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QGuiApplication, QIcon

from gridlens import resources
from gridlens.core.features.backbones import PRETRAINED
from gridlens.core.features.weights import save_pack


def main(stage: Path, edition: str) -> None:
    for each in PRETRAINED:
        print("Packed", save_pack(each, stage / "resources" / "weights").name, flush=True)
    (stage / "resources" / resources.EDITION.name).write_text(edition, encoding="utf-8")
    app = QGuiApplication(["stage", "-platform", "offscreen"])
    QIcon(str(resources.FOLDER / "icon.svg")).pixmap(1024, 1024).save(str(stage / "icon.png"))
    app.quit()
    for suffix in (".ico", ".icns"):
        Image.open(stage / "icon.png").save(stage / f"icon{suffix}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
