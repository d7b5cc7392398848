"""Photos to CSV, whole process, beside the peer: the command line and the Python API."""

import os
import shutil
import statistics
import subprocess
import sys
import time

from common import BIN, arguments, examples_folder, flight, peer_command, print_table

ROUNDS = 3
API = "import sys; from gridlens.core import api; api.classify(*sys.argv[1:3]).to_csv(sys.argv[3])"


def seconds(command):
    began = time.perf_counter()
    subprocess.run(
        command, check=True, capture_output=True, env=os.environ | {"HF_HUB_OFFLINE": "1"}
    )
    return time.perf_counter() - began


def main():
    options = arguments(__doc__, "large", "small")
    examples, out = examples_folder(options), options.work / "out.csv"
    cache = options.work / "home" / "cache"
    shutil.rmtree(cache, ignore_errors=True)
    ours = [BIN / "gridlens-cli", "classify", "--examples", examples]
    print(
        f"First use, which prepares the network: {seconds([*ours, examples, '--csv', out]):.1f} s\n"
    )
    inputs = {"large": flight(options), "small": options.shared / "data" / "frames"}
    for photos in (inputs[name] for name in options.only):
        peer = [*peer_command(options), "--examples", examples, photos]
        commands = {
            "Peer": [*peer, "--csv", out],
            "Peer, `--tuned`": [*peer, "--csv", out, "--tuned"],
            "`gridlens-cli classify`": [*ours, photos, "--csv", out],
            "`api.classify`": [sys.executable, "-c", API, examples, photos, out],
        }
        times = {name: [] for name in commands}
        for _ in range(ROUNDS):
            for name, command in commands.items():
                (cache / "photos.sqlite").unlink(missing_ok=True)  # every photo is new
                times[name].append(seconds(command))
        count = len(out.read_text(encoding="utf-8").splitlines()) - 1
        medians = {name: statistics.median(values) for name, values in times.items()}
        medians["The same photos again"] = seconds(commands["`gridlens-cli classify`"])
        plain, tuned, *_ = medians.values()
        print_table(
            [f"{count} photos", "Seconds", "Photos/s", "× peer", "× tuned peer"],
            [
                [name, f"{s:.1f}", f"{count / s:.1f}", f"{plain / s:.2f}", f"{tuned / s:.2f}"]
                for name, s in medians.items()
            ],
        )


if __name__ == "__main__":
    main()
