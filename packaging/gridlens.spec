# Run by build.py, which first installs the wheel and fills GRIDLENS_STAGE.
import os
import re
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
import notices
from formats import FILE_TYPES

STAGE = Path(os.environ["GRIDLENS_STAGE"])
ICON = str(STAGE / ("icon.icns" if sys.platform == "darwin" else "icon.ico"))
UNUSED_MODULES = [
    *("pillow_heif", "readline", "_gdbm", "_dbm"),  # each would bring a GPL library
    *("tkinter", "curses", "hf_xet", "triton", "PyInstaller", "pip", "uv"),
    *(f"PySide6.Qt{each}" for each in ("Network", "Qml", "Quick", "Sql", "Designer", "Help")),
]
UNUSED_FILES = re.compile(
    r"^torch/(bin/(?!torch_shm_manager|.*\.dll)|include/|share/|test/|lib/lib.*(test|backend_with))"
    r"|^torchvision(\.libs|/.*\.(so|pyd|dll|dylib)$)|^onnx/(backend|test)/|/libonnxruntime\.so"
    r"|^pyqtgraph/examples/|/Qt/translations/|/plugins/(egldeviceintegrations|generic|tls)/"
    r"|libq(gtk3|eglfs|linuxfb|vnc|vkkhrdisplay|minimalegl|pdf)\b|libQt6(EglF[Ss]|Network|Qml|Quick)"
)
# Any desktop has the rest, and its own copies suit its drivers and fonts.
LINUX_LIBRARIES = [
    *("libpython*", "libssl*", "libcrypto*", "libsqlite3*", "libffi*", "libbz2*", "libexpat*"),
    *(f"libxcb-{each}*" for each in ("cursor", "icccm", "image", "keysyms", "render-util", "util")),
    *("libxcb-shape*", "libxcb-xkb*", "libxkbcommon*"),
]

app = Analysis(
    [str(Path(SPECPATH, "launch.py"))],
    datas=[
        *collect_data_files("gridlens.resources"),
        *collect_data_files("chardet"),
        # Its quantiser imports these by putting their folders on the path.
        *collect_data_files("onnxruntime", True, includes=["transformers/*.py", "tools/*.py"]),
        *copy_metadata("gridlens"),
        (str(STAGE / "resources"), "gridlens/resources"),
    ],
    hiddenimports=[
        *collect_submodules("gridlens.core"),
        *collect_submodules("gridlens.gui"),
        *collect_submodules("chardet"),
        *collect_submodules("onnxscript.function_libs.torch_lib"),
    ],
    hookspath=[str(Path(SPECPATH, "hooks"))],
    excludes=UNUSED_MODULES,
    # The ONNX exporter reads the source of what it traces.
    module_collection_mode=dict.fromkeys(("gridlens", "onnxscript", "timm"), "pyz+py"),
)
if sys.platform == "linux":
    app.exclude_system_libraries(LINUX_LIBRARIES)
binaries, datas = (
    [e for e in entries if not any(UNUSED_FILES.search(Path(n).as_posix()) for n in (e[0], *e[1:2] * (e[2] == "SYMLINK")))]
    for entries in (app.binaries, app.datas)
)
notices.write([source for _, source, _ in (*app.pure, *binaries, *datas)], STAGE / notices.NAME)
datas.append((f"gridlens/resources/{notices.NAME}", str(STAGE / notices.NAME), "DATA"))

modules = PYZ(app.pure)
programs = [
    EXE(
        modules,
        app.scripts,
        [("X utf8", None, "OPTION")],
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else ICON,
        upx=False,
    )
    for name, console in (("gridlens", False), ("gridlens-cli", True))
]
folder = COLLECT(*programs, binaries, datas, name="gridlens", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Gridlens.app",
        icon=ICON,
        bundle_identifier="app.gridlens.Gridlens",
        version=version("gridlens"),
        info_plist={
            "CFBundleExecutable": "gridlens",
            "LSBackgroundOnly": False,  # which the console program beside it would turn on
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": title,
                    "CFBundleTypeExtensions": [suffix],
                    "CFBundleTypeRole": "Editor",
                }
                for suffix, title in FILE_TYPES.items()
            ],
        },
    )
