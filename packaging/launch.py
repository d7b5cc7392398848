"""The frozen app's entry: the window or the command line, by the name that it was started under."""

import multiprocessing
import os
import sys
from pathlib import Path
from types import ModuleType

# A windowed program on Windows has no streams, and libraries write to them regardless.
for stream in ("stdout", "stderr"):
    if getattr(sys, stream) is None:
        setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115

# timm imports torchvision, whose compiled operators are never used here and are left out.
sys.modules["torchvision._meta_registrations"] = ModuleType("torchvision._meta_registrations")

is_command_line = Path(sys.executable).stem == "gridlens-cli"
if not is_command_line:
    import gridlens.gui  # noqa: F401  (it tunes NumPy's threads, for the workers too)

multiprocessing.freeze_support()

if is_command_line:
    from gridlens.core.cli.main import main as run_command

    sys.exit(run_command())
else:
    from gridlens.gui.main import main as open_window

    sys.exit(open_window())
