import copy
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from gridlens.core.errors import GridlensError
from gridlens.core.project import class_edits, edits
from gridlens.core.project.names import class_named
from gridlens.core.project.store import Project
from support import add_fake_photos

NAMES = st.sampled_from(["broken", "<b>R&D", "it's; DROP TABLE items", "=1+1", "绝缘子"])


class EditsAgainstPlainDictionaries(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.project = Project(Path(self.folder.name, "p.gridlens"), create=True)
        self.state = {"labels": {}, "classes": set(), "goal": 5}
        self.past, self.future, self.added = [], [], 0

    def teardown(self):
        self.project.close()
        self.folder.cleanup()

    def become(self, **changes):
        after = copy.deepcopy(self.state) | changes
        if after != self.state:
            self.past.append(self.state)
            self.state, self.future = after, []

    def class_id(self, name):
        return class_named(self.project.classes(), name).id

    def some_items(self, data):
        paths = data.draw(st.sets(st.sampled_from(sorted(self.state["labels"])), min_size=1))
        items = self.project.snapshot().items
        return paths, [
            int(i) for i, p in zip(items.ids, items.photos, strict=True) if p.path in paths
        ]

    def replace_class(self, old, new):
        labels = {path: new if n == old else n for path, n in self.state["labels"].items()}
        self.become(labels=labels, classes=(self.state["classes"] - {old} | {new}) - {None})

    @rule(count=st.integers(1, 3))
    def add(self, count):
        add_fake_photos(self.project, count, self.added)
        new = [f"/nowhere/{n}.jpg" for n in range(self.added, self.added + count)]
        self.added += count
        self.become(labels=self.state["labels"] | dict.fromkeys(new))

    @precondition(lambda self: self.state["labels"])
    @rule(data=st.data(), name=st.none() | NAMES)
    def label(self, data, name):
        paths, ids = self.some_items(data)
        edits.label(self.project, dict.fromkeys(ids, name))
        labels = self.state["labels"] | dict.fromkeys(paths, name)
        self.become(labels=labels, classes=(self.state["classes"] | {name}) - {None})

    @precondition(lambda self: self.state["labels"])
    @rule(data=st.data())
    def remove(self, data):
        paths, ids = self.some_items(data)
        edits.remove_items(self.project, ids)
        self.become(labels={p: n for p, n in self.state["labels"].items() if p not in paths})

    @precondition(lambda self: self.state["classes"])
    @rule(data=st.data(), new=st.none() | NAMES)
    def delete_rename_or_merge(self, data, new):
        old = data.draw(st.sampled_from(sorted(self.state["classes"])))
        if new is None:
            class_edits.delete_class(self.project, self.class_id(old))
        elif new in self.state["classes"] - {old}:
            class_edits.merge_classes(self.project, self.class_id(old), self.class_id(new))
        else:
            class_edits.rename_class(self.project, self.class_id(old), new)
        self.replace_class(old, new)

    @rule(goal=st.integers(1, 9))
    def set_goal(self, goal):
        class_edits.set_goal(self.project, goal)
        self.become(goal=goal)

    @rule(times=st.integers(1, 3))
    def undo(self, times):
        for _ in range(times):
            self.project.undo()
            if self.past:
                self.future.append(self.state)
                self.state = self.past.pop()

    @rule()
    def redo(self):
        self.project.redo()
        if self.future:
            self.past.append(self.state)
            self.state = self.future.pop()

    @rule()
    def reopen(self):
        self.project.close()
        self.project = Project(self.project.path)
        self.past, self.future = [], []

    @invariant()
    def agrees(self):
        snapshot = self.project.snapshot()
        paths = [photo.path for photo in snapshot.items.photos]
        assert list(zip(paths, snapshot.label_names, strict=True)) == list(
            self.state["labels"].items()
        )
        assert sorted(snapshot.class_names) == sorted(self.state["classes"])
        assert snapshot.goal == self.state["goal"]


TestEdits = EditsAgainstPlainDictionaries.TestCase
TestEdits.settings = settings(stateful_step_count=30)


def test_names_that_look_alike_are_one_class(project):
    add_fake_photos(project, 3)
    edits.label(project, {1: "Brûlé", 2: " BRÛLÉ\t", 3: "Bru\u0302le\u0301"})
    assert project.snapshot().class_names == ["Brûlé"]
    with pytest.raises(GridlensError, match="already a class"):
        class_edits.create_class(project, "brûlé")


@pytest.mark.parametrize(("name", "cause"), [(" \n", "needs a name"), ("x" * 200, "too long")])
def test_a_refused_name_changes_nothing(project, name, cause):
    add_fake_photos(project, 2)
    with pytest.raises(GridlensError, match=cause):
        edits.label(project, {1: "fine", 2: name})
    assert project.snapshot().classes == ()
    assert project.snapshot().undo_title == "Add photos"


def test_a_hundred_classes_get_their_own_colours_and_ten_get_keys(project):
    for number in range(100):
        class_edits.create_class(project, f"class {number}")
    classes = project.classes()
    assert len({each.colour for each in classes}) == 100
    assert "".join(each.hotkey for each in classes) == "1234567890"


def test_keys_swap_and_colours_change_and_both_undo(project):
    class_edits.create_class(project, "a")
    class_edits.create_class(project, "b")
    before = project.classes()
    class_edits.set_hotkey(project, before[1].id, "1")
    class_edits.recolour_class(project, before[0].id, "#ABCDEF")
    assert [each.hotkey for each in project.classes()] == ["2", "1"]
    assert project.classes()[0].colour == "#abcdef"
    project.undo()
    project.undo()
    assert project.classes() == before
