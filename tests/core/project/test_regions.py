import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridlens.core.errors import GridlensError
from gridlens.core.imaging.item import Box
from gridlens.core.project import class_edits, edits, regions
from gridlens.core.project.regions import NewRegion
from gridlens.core.project.snapshot import State
from gridlens.core.project.store import Project
from support import add_fake_photos

LEFT, RIGHT = Box(0, 0, 2, 3), Box(2, 0, 4, 2)
BOXES = st.sampled_from([LEFT, RIGHT, Box(1, 1, 3, 3)])


def contents(project):
    snapshot = project.snapshot()
    stored = snapshot.stored.ids.tolist(), snapshot.stored.entries, snapshot.regions.states.tolist()
    return *stored, snapshot.items.entries, snapshot.label_names, snapshot.remarks


def proposed(project, frame_id, *boxes):
    regions.propose(project, {frame_id: [NewRegion(frame_id, box, None, True) for box in boxes]})


@given(st.data())
def test_any_run_of_edits_undoes_redoes_and_reopens_to_the_same(data):
    with tempfile.TemporaryDirectory() as folder:
        with Project(path := Path(folder, "p.gridlens"), create=True) as project:
            add_fake_photos(project, 3)
            proposed(project, 1, LEFT, RIGHT)
            states = [contents(project)]
            while len(states) < 8 and len(items := project.snapshot().items):
                item = data.draw(st.sampled_from(items.ids.tolist()))
                frame = project.snapshot().frame_id(items.row_of(item))
                change, *given = data.draw(
                    st.one_of(
                        BOXES.map(lambda b, f=frame: (regions.add_regions, [NewRegion(f, b)])),
                        st.tuples(st.just(regions.move_region), st.just(item), BOXES),
                        st.sampled_from(
                            [
                                (edits.label, {item: "it's"}),
                                (edits.remove_items, [item]),
                                (regions.keep_proposals, [item]),
                                (regions.discard_proposals,),
                                (lambda p, ids: edits.remark(p, ids, note="a 'b'"), [item]),
                            ]
                        ),
                    )
                )
                steps = len(project.history.done)
                change(project, *given)
                if len(project.history.done) > steps:
                    states.append(contents(project))
            for expected in reversed(states[:-1]):
                project.undo()
                assert contents(project) == expected
            for expected in states[1:]:
                project.redo()
                assert contents(project) == expected
        with Project(path) as project:
            assert contents(project) == states[-1]


def test_regions_stand_in_for_their_frame_unless_it_has_a_label(project):
    add_fake_photos(project, 3)
    edits.label(project, {2: "whole"})
    edits.remark(project, [1], asset="T-1")
    regions.add_regions(project, [NewRegion(1, LEFT, "part"), NewRegion(2, LEFT)])
    snapshot = project.snapshot()
    assert (snapshot.items.ids.tolist(), snapshot.frames.ids.tolist()) == ([2, 3, 4, 5], [1, 2, 3])
    assert snapshot.remark(2).asset == "T-1"
    assert len(set(snapshot.stored.hashes)) == 5
    edits.remove_items(project, [4, 2])
    assert project.snapshot().items.ids.tolist() == [1, 3]


def test_a_new_search_replaces_open_proposals_and_nothing_that_a_person_decided(project):
    add_fake_photos(project, 2)
    proposed(project, 1, LEFT, RIGHT)
    proposed(project, 2, LEFT, RIGHT)
    edits.remove_items(project, [3])
    edits.label(project, {5: "part"})
    class_edits.delete_class(project, 1)
    for frame in (1, 2):
        proposed(project, frame, LEFT, Box(1, 1, 3, 3))
    stored = project.snapshot().regions
    states = dict(zip(stored.items.ids.tolist()[2:], stored.states.tolist()[2:], strict=True))
    assert states == {3: State.REJECTED, 5: State.ACCEPTED, 6: State.PROPOSED, 7: State.PROPOSED}


def test_undoing_an_import_takes_its_proposals_along_and_redo_brings_them_back(project):
    add_fake_photos(project, 1)
    proposed(project, 1, LEFT)
    before = contents(project)
    project.undo()
    proposed(project, 1, RIGHT)
    assert not len(project.snapshot().stored)
    project.redo()
    assert contents(project) == before


@pytest.mark.parametrize("box", [Box(0, 0, 1, 3), Box(2, 0, 5, 3), Box(3, 0, 0, 3)])
def test_a_bad_box_changes_nothing(project, box):
    add_fake_photos(project, 1)
    with pytest.raises(GridlensError, match="too small, or lies outside"):
        regions.add_regions(project, [NewRegion(1, LEFT, "fine"), NewRegion(1, box)])
    assert (len(project.snapshot().stored), project.classes()) == (1, ())


def test_an_asset_accepts_nothing_and_a_discard_is_not_undone_over_new_proposals(project):
    add_fake_photos(project, 2)
    for frame in (1, 2):
        proposed(project, frame, LEFT, RIGHT)
    edits.remark(project, [3, 4], asset="T7")
    edits.label(project, {5: "part"})
    regions.discard_proposals(project)
    assert project.snapshot().items.ids.tolist() == [1, 5, 6]
    proposed(project, 1, LEFT)
    assert project.snapshot().remark(2).asset == "T7"
    project.undo()
    assert project.snapshot().is_proposed.sum() == 3
