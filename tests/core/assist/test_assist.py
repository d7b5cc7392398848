from pathlib import Path

import numpy as np
from PIL import Image

from gridlens.core import api
from gridlens.core.assist import guidance
from gridlens.core.assist.places import Places
from gridlens.core.assist.review import Review
from gridlens.core.assist.why import heat_map
from gridlens.core.features.device import runtime_for
from gridlens.core.fitting import Judged
from gridlens.core.imaging.capture import Capture
from gridlens.core.imaging.item import Box
from gridlens.core.inspection import current_fit
from gridlens.core.jobs.progress import SILENT
from gridlens.core.predictions import Status, Verdicts
from gridlens.core.project import class_edits, edits, regions
from gridlens.core.project.store import Project
from gridlens.resources import sample
from support import KINDS, add_fake_photos


def fit_of(path):
    with Project(path, edit=False) as project:
        return current_fit(project, SILENT)


def test_before_any_class_the_suggestions_cover_every_kind(real_model, photos, cli):
    cli("add", "p.gridlens", photos)
    paths = [Path(line) for line in cli("suggest", "p.gridlens", "--count", 6).splitlines()]
    assert {each.parent.name for each in paths} == set(KINDS)
    cli("label", "p.gridlens", "seen", *paths)
    rest = cli("suggest", "p.gridlens", "--count", 99).splitlines()
    assert len({*rest, *map(str, paths)}) == len(rest) + 6 == 40


def test_more_like_this_finds_a_rare_kind_from_one(flight, photos):
    for seed in range(4):
        sample.draw("Wind turbine", seed).save(photos / f"rare {seed}.jpg")
    api.add(flight, photos)
    found = api.suggest(flight, 3, like=photos / "rare 0.jpg")
    assert {each.photo.name for each in found} == {f"rare {seed}.jpg" for seed in (1, 2, 3)}


def test_a_class_of_near_copies_is_pointed_out(flight, photos):
    assert not guidance.too_alike(fit_of(flight))
    for quality in (70, 80, 90):
        sample.draw("Tree", 0).save(photos / f"tree {quality}.jpg", quality=quality)
    api.add(flight, photos)
    api.label(flight, "Tree", list(photos.glob("tree*")))
    assert guidance.too_alike(fit_of(flight)) == {5}


def test_the_heat_lies_on_the_thing_that_is_asked_about(flight):
    model, pair = fit_of(flight).model, Image.new("RGB", (960, 360))
    for number, kind in enumerate(("Solar panel", "Transformer")):
        pair.paste(sample.draw(kind, 77), (480 * number, 0))
    for number, kind in enumerate(("Solar panel", "Transformer")):
        heat = heat_map(pair, model, kind, runtime_for(model.engine.backbone), SILENT)
        halves = [half.mean() for half in np.split(heat.values, 2, axis=1)]
        assert halves[number] > 2 * halves[1 - number]


def test_a_frame_gets_no_class_from_a_model_of_small_parts(real_model, photos, tmp_path):
    api.add(path := tmp_path / "p.gridlens", photos / "Pylon")
    parts = {"sky": Box(0, 0, 90, 90), "ground": Box(0, 270, 90, 360)}
    with Project(path) as project:
        regions.add_regions(project, [regions.NewRegion(1, b, n) for n, b in parts.items()])
    assert {row.status for row in api.predict(path) if row.x is None} == {"unknown"}
    assert api.predict(path, photos / "Insulator/0.jpg").predictions[0].status == "unknown"
    api.label(path, "whole", photos / "Pylon/5.jpg")
    assert fit_of(path).snapshot.too_wide.sum() == 8
    api.label(path, "whole", [photos / f"Pylon/{n}.jpg" for n in (6, 7)])
    assert not fit_of(path).snapshot.too_wide.any()


def test_the_queue_has_defects_then_unknown_then_unsure_and_bulk_takes_only_the_sure(project):
    add_fake_photos(project, 9)
    edits.label(project, {1: "healthy", 2: "broken"})
    edits.remark(project, [9], note="Look again")
    verdicts = Verdicts.pending(9)
    verdicts.top[:, 0] = [0, 1, 0, 0, 1, 1, 0, 1, 0]
    verdicts.defect[:] = [0, 1, 0.05, 0.3, 0.99, 0.45, 0.6, 0.9, 0.01]
    confident, unsure = Status.CONFIDENT, Status.UNSURE
    verdicts.status[2:] = [confident, unsure, Status.UNKNOWN, unsure, unsure, confident, confident]
    unmarked = Review(Judged(project.snapshot(), verdicts))
    assert not len(unmarked.healthy_among(unmarked.queue))
    class_edits.set_defects(project, {2: 3})
    review = Review(Judged(project.snapshot(), verdicts))
    assert review.queue.tolist() == [7, 6, 5, 4, 3, 2, 8]
    assert review.healthy_among(review.queue).tolist() == [2]
    assert set(review.findings.tolist()) == {1, 5, 6, 7}


def test_places_are_in_metres_also_across_the_date_line(project):
    add_fake_photos(project, 3)
    frames = project.snapshot().frames
    known = {frames.hashes[n]: Capture("", 60, x) for n, x in ((0, 179.999), (2, -179.999))}
    places = Places.of(frames, known)
    assert np.allclose(places.metres, [[-55.6, 0], [55.6, 0]], atol=0.1)
    assert places.within(0, -1, 99, 1).tolist() == [3]
