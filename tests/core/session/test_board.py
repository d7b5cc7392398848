import numpy as np
import pytest

from gridlens.core.fitting import Fit
from gridlens.core.predictions import Status, Verdicts
from gridlens.core.project import class_edits, edits
from gridlens.core.project.snapshot import Class
from gridlens.core.session.board import Board, Order, View, matching_classes
from support import add_fake_photos


@pytest.fixture
def board(project):
    """Labelled a, labelled b, confident b, unsure a, unknown, and one not yet analysed."""
    add_fake_photos(project, 6, start=7)
    edits.label(project, {1: "a", 2: "b"})
    snapshot, verdicts = project.snapshot(), Verdicts.pending(6)
    verdicts.top[:5, 0] = [1, 1, 1, 0, 0]
    verdicts.chances[:5, 0] = [0.9, 0.9, 0.95, 0.6, 0.99]
    verdicts.status[:5] = [*[Status.CONFIDENT] * 3, Status.UNSURE, Status.UNKNOWN]
    return Board(snapshot, Fit(snapshot, None, None, None, verdicts, None))


@pytest.mark.parametrize(
    ("view", "rows"),
    [
        (View(class_id=1), [0, 3]),
        (View(status=Status.UNKNOWN), [4]),
        (View(confidence=(0, 0.7)), [3]),
        (View(text="1"), [3, 4, 5]),
        (View(text="nowhere"), []),
        (View(only=(2, 6, 99)), [1, 5]),
        (View(order=Order.NAME), [0, 1, 2, 3, 4, 5]),
        (View(order=Order.CLASS), [0, 3, 1, 2, 4, 5]),
        (View(order=Order.LEAST_SURE), [4, 3, 2, 5, 0, 1]),
        (View(order=Order.MOST_SURE), [2, 3, 4, 0, 1, 5]),
    ],
)
def test_filters_and_orders(board, view, rows):
    assert board.select(view)[0].tolist() == rows


def test_accepting_everything_leaves_labels_and_unknowns_alone(board):
    assert board.accepted(np.arange(6)) == {3: "b", 4: "a"}


def test_predictions_an_edit_behind_never_point_at_the_wrong_item_or_class(board, project):
    edits.remove_items(project, [1])
    class_edits.delete_class(project, 1)
    later = Board(project.snapshot(), board.fit)
    assert later.accepted(np.arange(5)) == {3: "b"}


def test_type_ahead_ranks_exact_then_leading_then_inner_matches():
    names = ["Cap, broken", "Broken pin", "Pylon", "broken"]
    classes = [Class(n, name, "", "") for n, name in enumerate(names)]
    assert [each.id for each in matching_classes(classes, " Broken")] == [3, 1, 0]
    assert [each.id for each in matching_classes(classes, "pin bro")] == [1]
