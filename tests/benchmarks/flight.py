"""From a flight to its report: guided labels, rare classes, Find, the viewer and the report."""

import json
import shutil
import time
import warnings

import numpy as np
from accuracy import ENGINE, SEED, load, report
from common import arguments, load_peer, print_table, timed
from PIL import Image

from gridlens.core import api
from gridlens.core.assist import guidance
from gridlens.core.chosen import Chosen
from gridlens.core.engines.pool import Pool
from gridlens.core.features import cache
from gridlens.core.finding.geometry import overlap
from gridlens.core.fitting import Fit
from gridlens.core.imaging.item import Item
from gridlens.core.imaging.photo import Photo
from gridlens.core.project import edits
from gridlens.core.project.items import Items
from gridlens.core.project.snapshot import UNLABELLED, Class, Snapshot
from gridlens.core.project.store import Project

DRAWS, BOXED, CANVAS = 5, 5, (5472, 3648)


def suite(options, peer=None):
    sets = sorted((options.shared / "data" / "sets").iterdir())
    return {folder.name: load(sorted(folder.glob("*/*")), peer) for folder in sets}


def fitter(features, classes):
    """From labels to what the app knows of a project of these photos."""
    space, rows = ENGINE.study(features), np.arange(len(features))
    pool = Pool(space, (), {}, space.encode(features))
    entries = tuple(Item.of(Photo("", f"{row:032x}", 1, 1, 1)) for row in rows)
    named = tuple(Class(n, str(n), "", "") for n in range(classes))
    items = Items(rows, entries, rows)
    return lambda labels: Fit.of(Chosen(ENGINE), Snapshot(named, items, labels.copy()), pool, rows)


def guided(options):
    """All classes at once, one example each to start, a third of each set kept for scoring."""
    peer, rows = load_peer(options), {}
    warnings.filterwarnings("ignore", "The number of unique classes")
    for name, data in suite(options, peer).items():
        chance, count, scores = np.random.default_rng(SEED), len(data.names), []
        for _ in range(10):
            order = chance.permutation(len(data.labels))
            asked, pool = np.split(order, [len(order) // 3])
            truth, fit = data.labels[pool], fitter(data.ours[pool], count)
            labels = np.full(len(pool), UNLABELLED)
            first = np.unique(truth, return_index=True)[1]
            labels[first] = truth[first]
            start, drawn = labels.copy(), np.append(first, np.delete(np.arange(len(pool)), first))

            def ours(given, fit=fit, asked=asked, data=data):
                chances = fit(given).model.score(data.ours[asked]).chances
                return (chances.argmax(axis=1) == data.labels[asked]).mean()

            results = []
            for each in (5, 10):
                while (labels != UNLABELLED).sum() < each * count:
                    picked = guidance.most_useful(fit(labels), 1)
                    labels[picked] = truth[picked]
                results.append(ours(labels))
            start[drawn[: 5 * count]] = truth[drawn[: 5 * count]]
            results.append(ours(start))
            for each in (5, 10, 20):
                some = pool[drawn[: each * count]]
                head = peer.head().fit(data.peers[some], data.labels[some])
                results.append(head.score(data.peers[asked], data.labels[asked]))
            scores.append(results)
        rows[name] = 100 * np.mean(scores, axis=0)
    report(["5 guided", "10 guided", "5 random", "Peer, 5", "Peer, 10", "Peer, 20"], rows)


def rare(options):
    """Each class in turn is 2% of the pool. Photos are viewed in order, and each is labelled."""
    rows = {}
    for name, data in suite(options).items():
        chance, shares, found = np.random.default_rng(SEED), [], []
        for wanted in np.resize(np.arange(len(data.names)), 24):
            others = np.flatnonzero(data.labels != wanted)
            count = round(len(others) / 49)
            own = chance.permutation(np.flatnonzero(data.labels == wanted))[: count + 1]
            fit = fitter(data.ours[np.append(own, others)], 2)
            truth = (np.arange(len(own) + len(others)) > count).astype(int)
            labels, seen = np.where(np.arange(len(truth)) == 0, 0, UNLABELLED), []
            goal = int(np.ceil(0.8 * count))
            by_chance = goal * len(truth) / (count + 1)  # the mean place of that hit
            while seen.count(0) < goal or len(seen) < by_chance / 4:
                row = guidance.more_like(fit(labels), 0, np.empty(0, int))[0]
                labels[row] = truth[row]
                seen.append(truth[row])
            shares.append((np.flatnonzero(np.array(seen) == 0)[goal - 1] + 1) / by_chance)
            found.append(seen[: int(by_chance / 4)].count(0) / count)
        rows[name] = [np.mean(shares), np.median(shares), 100 * np.mean(found)]
    report(["Views to 80%, of random order's", "Median", "Found at a quarter"], rows, [2, 2, 1])


def insulators(folder):
    """Each frame's boxes, as left, top, right and bottom."""
    coco = json.loads((folder / "coco.json").read_text())
    boxes = {each["id"]: [] for each in coco["images"]}
    for each in coco["annotations"]:
        if each["category_id"] == 1:
            x, y, width, height = each["bbox"]
            boxes[each["image_id"]].append([x, y, x + width, y + height])
    return {each["file_name"]: np.reshape(boxes[each["id"]], (-1, 4)) for each in coco["images"]}


def boxed_project(options, folder, truth, names):
    path, file = options.work / "find.gridlens", options.work / "boxes.json"
    path.unlink(missing_ok=True)
    boxes = [(n, [*box[:2], *(box[2:] - box[:2])]) for n in names for box in truth[n].astype(float)]
    coco = {
        "images": [{"id": name, "file_name": name} for name in names],
        "categories": [{"id": 1, "name": "insulator"}],
        "annotations": [{"image_id": n, "category_id": 1, "bbox": box} for n, box in boxes],
    }
    file.write_text(json.dumps(coco))
    api.add(path, [folder / name for name in truth], boxes=file)
    return path


def scored(found, truth, boxed):
    """AP50 over all points, then the precision and the recall of what the window shows."""
    left, hits = {name: boxes for name, boxes in truth.items() if name not in boxed}, []
    total, ranked = sum(map(len, left.values())), sorted(found.regions, key=lambda r: -r.score)
    for region in ranked:
        name = region.path.rpartition("/")[2]
        overlaps = overlap(np.array([region.box], float), left[name])[0]
        hits.append(overlaps.max(initial=0) >= 0.5)
        if hits[-1]:
            left[name] = np.delete(left[name], overlaps.argmax(), axis=0)
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    shown = np.array(hits)[[each.score >= 0.5 for each in ranked]]
    area = np.maximum.accumulate(precision[::-1])[::-1] @ hits / total
    return area, shown.mean(), shown.sum() / total


def find(options):
    """Through `api.add` and `api.find`, with the same settings on both sets."""
    rows = []
    for name in ("frames", "frames-cluttered"):
        truth, scores = insulators(folder := options.shared / "data" / name), []
        for draw in range(DRAWS):
            boxed = np.random.default_rng([SEED, draw]).permutation(list(truth))[:BOXED].tolist()
            scores.append(
                scored(api.find(boxed_project(options, folder, truth, boxed)), truth, boxed)
            )
        areas = ", ".join(f"{each[0]:.2f}" for each in scores)
        rows.append([name, *(f"{each:.2f}" for each in np.mean(scores, axis=0)), areas])
    print_table(["Set", "AP50", "Shown: right", "Shown: found", "AP50 of each draw"], rows)


def canvases(options, source, each, count):
    """Frames at their own size, `each` to a canvas of 20 MP, on aerial ground."""
    frames, truth = insulators(options.shared / "data" / source), {}
    folder, chance = options.work / f"{source} {each}", np.random.default_rng(SEED)
    folder.mkdir(exist_ok=True)
    grounds, names = sorted((options.shared / "data" / "drone").iterdir()), iter(list(frames) * 999)
    for number in range(count):
        path, boxes = folder / f"DJI_{number:04}.JPG", []
        canvas = None if path.exists() else Image.open(grounds[number % 4]).resize(CANVAS)
        for cell in chance.permutation(12)[:each]:
            name = next(names)
            corner = np.array([cell % 4 * 1368, cell // 4 * 1216]) + chance.integers(0, 200, 2)
            boxes.append(frames[name] + np.tile(corner, 2))
            if canvas:
                canvas.paste(Image.open(options.shared / "data" / source / name), corner.tolist())
        if canvas:
            canvas.save(path, quality=92)
        truth[path.name] = np.vstack(boxes)
    return folder, truth


class Clock(api.Progress):
    def __init__(self):
        self.times = []

    def update(self, step, done=0, total=0):
        if step == "Finding regions":
            self.times.append(time.perf_counter())


def large(options):
    """No tile is cached. Learning from the boxed frames is timed apart."""
    rows = []
    for source, each, count in (("frames", 1, 17), ("frames", 6, 17), ("frames-cluttered", 2, 17)):
        folder, truth = canvases(options, source, each, count)
        path, clock = boxed_project(options, folder, truth, boxed := list(truth)[:BOXED]), Clock()
        cache._use(lambda db: db.execute("DELETE FROM entries WHERE kind LIKE '%-tile'"))
        found, seconds = timed(api.find, path, progress=clock)
        searching = clock.times[-1] - clock.times[0]
        times = f"{seconds - searching:.0f}", f"{searching / (count - BOXED):.2f}"
        rows.append([f"{each} of {source}", *times, f"{scored(found, truth, boxed)[0]:.2f}"])
    print_table(["On each canvas", "Learning, s", "A frame, s", "AP50"], rows)


def many_frames(options, count):
    """Distinct files, made by adding bytes after the end of a few."""
    sources = sorted(canvases(options, "frames", 6, 17)[0].iterdir())
    (folder := options.work / "many").mkdir(exist_ok=True)
    for number in range(count):
        if not (path := folder / f"DJI_{number:04}.JPG").exists():
            path.write_bytes(sources[number % len(sources)].read_bytes() + b"%d" % number)
    return folder, sorted(folder.iterdir())[:count]


def reports(options):
    """500 findings, each in its own 20 MP photo: as regions, and as whole photos."""
    (folder, photos), rows = many_frames(options, 500), []
    sources = list(canvases(options, "frames", 6, 17)[1].values())
    truth = {path.name: sources[number % len(sources)][:1] for number, path in enumerate(photos)}
    for title, boxed in (("Regions", list(truth)), ("Whole photos", None)):
        if boxed:
            path = boxed_project(options, folder, truth, boxed)
        else:
            with Project(path) as project:
                edits.remove_items(project, project.snapshot().items.ids.tolist())
            api.label(path, "insulator", folder)
        api.mark_defect(path, "insulator")
        for suffix in (".pdf", ".html"):
            _, seconds = timed(api.report, path, out := options.work / f"report{suffix}")
            rows.append([title, suffix, f"{seconds:.1f}", f"{out.stat().st_size / 1e6:.0f}"])
    print_table(["500 findings", "Form", "Seconds", "MB"], rows)


def viewer(options):
    """From the key to the next 20 MP photo on screen, at the screen's resolution."""
    from window import make_application, pause, wait_until, watching_stalls

    app = make_application()
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    from gridlens.gui.window import MainWindow
    from gridlens.gui.workspace import Page

    shutil.rmtree(folder := options.work / "viewer", ignore_errors=True)
    api.add(path := folder / "viewer.gridlens", many_frames(options, 60)[1])
    window, rows = MainWindow(), []
    window.resize(1366, 746)
    window.show()
    window.open_project(path)
    window.workspace.show_page(Page.REGIONS)
    window.activateWindow()
    editor = window.workspace.regions_page.editor
    wait_until(lambda: not window.workspace.session.jobs and editor.is_loaded)

    def turn():
        QTest.keyClick(editor, Qt.Key.Key_Right)
        wait_until(lambda: editor.is_loaded) if not editor.is_loaded else None
        editor.repaint()

    for title, rest in (("Two a second", 0.5), ("With no pause", 0)):
        times, gaps = [], []
        pause(1)
        with watching_stalls(gaps):
            for _ in range(25):
                times.append(timed(turn)[1])
                pause(rest)
        rows.append(
            [title, *(f"{1000 * v:.0f}" for v in (np.median(times), max(times), max(gaps)))]
        )
    window.close()
    app.quit()
    print_table(["Next photo", "Median ms", "Slowest ms", "Longest stall ms"], rows)


if __name__ == "__main__":
    parts = {f.__name__: f for f in (guided, rare, find, large, reports, viewer)}
    options = arguments(__doc__, *parts)
    for name in options.only:
        parts[name](options)
