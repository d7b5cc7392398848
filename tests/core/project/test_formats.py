"""A file of every released format, made from the drawn sample, must go on opening whole."""

import shutil
from pathlib import Path

import pytest

from gridlens.core import api
from gridlens.core.project import models, schema
from gridlens.core.project.curation import Curation
from gridlens.core.project.store import Project


@pytest.mark.parametrize("version", range(1, schema.FORMAT + 1))
def test_a_released_format_opens_whole_and_predicts(version, real_model, photos, tmp_path):
    path = shutil.copy(Path(__file__).with_name(f"format-{version}.gridlens"), tmp_path)
    with Project(path) as project:
        snapshot = project.snapshot()
        curated = Curation.of(project)
        assert models.stored(project, "instant")
    assert snapshot.label_names[:6] == ["Insulator"] * 2 + [None] + ["Pylône <b>&"] * 2 + [None]
    assert (snapshot.goal, snapshot.classes[1].colour) == (3, "#123456")
    assert api.predict(path, photos / "Pylon/7.jpg").predictions[0].label == "Pylône <b>&"
    if version >= 3:
        assert [each.severity for each in snapshot.classes] == [0, 3]
        assert snapshot.remark(0) == (2, "Chipped “here”", "T-007")
        assert [each.box for each in snapshot.stored.entries[-3:]] == [
            (n, 20, 200, 300) for n in (10, 11, 12)
        ]
        assert snapshot.regions.states[-3:].tolist() == [0, 1, 3]
    if version >= 4:
        assert (snapshot.classes[0].description, snapshot.targets.tolist()) == ("Glass", [40, 3])
        assert (snapshot.split_rule.seed, curated.splits[:2].tolist()) == (7, [1, 3])
        assert [each.source for each in curated.claims] == ["labels.csv"]
        assert curated.dismissed == {("dark", snapshot.items.hashes[1])}
    assert len(api.runs(path)) == min(version - 1, 1)
    for run in api.runs(path):
        api.use(path, run["id"])
        (row,) = api.predict(path, photos / "Pylon/2.jpg")
        assert (row.engine, row.label) == (run["engine"], "Pylône <b>&")
