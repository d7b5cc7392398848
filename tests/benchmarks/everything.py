"""Every benchmark in turn, as one report. It takes hours; run it under Xvfb."""

import subprocess
import sys
from pathlib import Path

from common import arguments

# `window` comes before those that need a full cache, since it empties that.
SCRIPTS = (
    "speed",
    "window",
    "accuracy",
    "flight",
    "curating",
    "scale",
    "interfaces",
    "faults",
    "frozen",
    "engines",
    "distil",
)


def main():
    options, failed = arguments(__doc__, *SCRIPTS), []
    for name in options.only:
        print(f"## {name}\n", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        if subprocess.call([sys.executable, script, options.shared, "--work", options.work]):
            failed.append(name)
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
