"""The frozen app beside the source install: launch, and photos to CSV. Run it under Xvfb."""

import os
import statistics
import subprocess
from pathlib import Path

from common import BIN, arguments, examples_folder, flight, print_table, timed

ROUNDS = 3
FROZEN = Path(os.environ.get("FROZEN", "build/installer-cpu/frozen/gridlens")).resolve()


def launch(programs, project):
    """Until the window is on screen with the project's name in its title."""
    find = "xdotool", "search", "--onlyvisible", "--name", f"^{project.stem} .* Gridlens$"

    def wait():
        window = subprocess.Popen([programs / "gridlens", project])
        while subprocess.run(find, capture_output=True).returncode:
            assert window.poll() is None
        return window

    window, seconds = timed(wait)
    window.kill()
    window.wait()
    return seconds


def main():
    options = arguments(__doc__)
    photos, examples, times = flight(options), examples_folder(options), {}
    for number in range(ROUNDS + 1):
        for name, programs in (("Source", BIN), ("Frozen", FROZEN)):
            os.environ["GRIDLENS_HOME"] = str(home := options.work / f"home-{name}")
            cli, project = programs / "gridlens-cli", home / "launch.gridlens"
            (home / "cache" / "photos.sqlite").unlink(missing_ok=True)  # every photo is new
            command = cli, "classify", "--examples", examples, photos, "--csv", home / "out.csv"
            seconds = timed(subprocess.run, command, check=True, capture_output=True)[1]
            subprocess.run([cli, "add", project, examples], check=True, capture_output=True)
            if number:  # the first round tunes the network
                times.setdefault(name, []).append((launch(programs, project), seconds))
    medians = {n: [statistics.median(e) for e in zip(*t, strict=True)] for n, t in times.items()}
    print_table(
        ["Install", "Launch, s", "400 photos, s", "Speed against source"],
        [
            [n, f"{a:.2f}", f"{b:.1f}", f"{medians['Source'][1] / b:.2f}"]
            for n, (a, b) in medians.items()
        ],
    )


if __name__ == "__main__":
    main()
