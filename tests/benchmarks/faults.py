"""200 kills at random moments of importing, labelling, training and exporting."""

import csv
import hashlib
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from itertools import count
from pathlib import Path

from common import arguments, print_table

KILLS = 50  # of each
LONGEST_WAIT = {"import": 1.0, "label": 0.3, "train": 6.0, "export": 1.0}


def work(job, path, photos, out):
    """Until it is killed. It prints what has been committed."""
    from gridlens.core import api

    files = sorted(Path(photos).glob("*/*"))
    print("ready", flush=True)
    for number in count():
        if job == "import":
            some = shutil.copytree(photos, Path(out, f"card {number}"))
            api.add(path, some, labels_from_folders=True)
            print(some, flush=True)
        elif job == "label":
            api.label(path, f"class {number % 7}", files[:3])
            print(number, flush=True)
        elif job == "train":
            api.train(path)
            api.train(path, engine="ensemble", backbones=["mobilenetv3"], steps=20, seed=number)
            print(number, flush=True)
        else:
            api.export_dataset(path, Path(out, f"set {number}"))
            api.predict(path).to_csv(Path(out, f"{number}.csv"))
            api.export_pack(path, Path(out, f"{number}.gridpack"))


def verify(job, path, before, said, out, photos):
    from gridlens.core import api
    from gridlens.core.curating.packs import read_pack
    from gridlens.core.project.store import Project

    with Project(path) as project:
        assert project.query("PRAGMA integrity_check") == [("ok",)]
        assert not project.query("PRAGMA foreign_key_check")
        snapshot = project.snapshot()
    labels = dict(zip((e.path for e in snapshot.items.photos), snapshot.label_names, strict=True))
    trio = [str(each) for each in sorted(photos.glob("*/*"))[:3]]
    assert all(labels[p] == name for p, name in before.items() if job != "label" or p not in trio)
    if job == "label" and said:
        wanted = ({f"class {(int(said[-1]) + n) % 7}"} for n in (0, 1))
        assert {labels[each] for each in trio} in wanted
    if job == "train":
        assert [run["state"] for run in api.runs(path)].count("finished") >= len(said)
    for folder in said if job == "import" else ():
        assert all(labels[str(each)] == each.parent.name for each in Path(folder).glob("*/*"))
    for each in out.glob("set *"):
        rows = list(csv.DictReader((each / "manifest.csv").read_text("utf-8").splitlines()))
        assert len(rows) == len(before)
        assert all(
            hashlib.sha256((each / r["path"]).read_bytes()).hexdigest() == r["sha256"] for r in rows
        )
    assert all(
        len(e.read_text("utf-8").splitlines()) == len(before) + 1 for e in out.glob("[!.]*.csv")
    )
    assert all(read_pack(each).classes for each in out.glob("[!.]*.gridpack"))
    assert len(api.predict(path, trio[0])) == 1


def main():
    options = arguments(__doc__)
    from gridlens.core import api

    photos = (options.shared / "data" / "sets" / "insulator-strings").resolve()
    clean, chance, tally = options.work / "sound.gridlens", random.Random(0), Counter()
    api.add(clean, photos, labels_from_folders=True)
    warm = shutil.copy(clean, options.work / "warm.gridlens")
    api.train(warm, engine="ensemble", backbones=["mobilenetv3"], steps=1)
    before = {row.path: row.label for row in api.predict(clean)}
    for job in [each for each in LONGEST_WAIT for _ in range(KILLS)]:
        shutil.rmtree(out := options.work / "killed", ignore_errors=True)
        out.mkdir()
        path = shutil.copy(clean, out / "project.gridlens")
        script = "import sys, faults; faults.work(*sys.argv[1:])"
        command = [sys.executable, "-c", script, job, path, photos, out]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parent
        ) as child:
            assert child.stdout.readline() == "ready\n"
            time.sleep(chance.uniform(0, LONGEST_WAIT[job]))
            assert child.poll() is None
            child.kill()
            said = child.stdout.read().splitlines()
        cut_short = any(out.glob("*-journal")) or any(out.glob(".*.part*"))
        verify(job, path, before, said, out, photos)
        tally.update({(job, "kills"): 1, (job, "writing"): cut_short})
    print_table(
        ["While", "Kills survived", "Of those, in the middle of a write"],
        [[job, tally[job, "kills"], tally[job, "writing"]] for job in LONGEST_WAIT],
    )


if __name__ == "__main__":
    main()
