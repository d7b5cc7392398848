from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from gridlens.core import api
from gridlens.gui.widgets import class_actions

Key = Qt.Key


def test_a_cell_of_the_matrix_is_reached_with_arrows_and_opened_with_enter(user, labelled):
    user.select(15)
    user.edit(lambda: user.press("1"))
    user.command("5")
    scores = user.window.workspace.evaluate_page.scores
    user.wait(lambda: scores.confusion)
    (matrix := scores.results.matrix).setFocus()
    for key in (Key.Key_Up, Key.Key_Down, Key.Key_Right, Key.Key_Up):
        user.press(key)
    assert matrix.accessibleDescription() == matrix.hover_text(QPointF(1.5, 0.5))
    user.enter()
    assert (user.page.isVisible(), user.page.grid.rows.tolist()) == (True, [15])


def test_enter_presses_a_button_and_escape_keeps_the_filter_on_its_way_back(user, labelled):
    (tab := user.page.filters.tabs.button(1)).setFocus()
    user.enter()
    user.press(Key.Key_Escape)
    assert (tab.isChecked(), user.page.grid.hasFocus()) == (True, True)
    user.press(Key.Key_Escape)
    assert not tab.isChecked()


def test_f6_reaches_a_message_and_enter_dismisses_it(user, labelled):
    user.window.banners.say("error", "Something failed.")
    user.wait(user.banner("error").isVisible)
    user.press(Key.Key_F6)
    user.enter()
    assert "error" not in user.window.banners.shown


def test_a_class_is_merged_from_curate_by_giving_it_the_name_of_another(
    user, labelled, monkeypatch
):
    monkeypatch.setattr(class_actions, "confirm", lambda *_: True)
    user.command("6")
    classes = user.window.workspace.curate_page.overview.classes
    classes.setFocus()
    user.press(Key.Key_Down)
    before, counts = user.board.snapshot.class_names, user.board.snapshot.counts
    user.press(Key.Key_F2)
    user.dialog()
    user.edit(lambda: user.enter(before[1].upper()))
    assert user.board.snapshot.class_names == before[1:]
    assert user.board.snapshot.counts[0] == counts[0] + counts[1]


def test_the_credit_stays_with_the_project(user, labelled, tmp_path):
    user.command("6")
    page = user.window.workspace.curate_page
    page.tabs.buttons[2].click()
    page.hand_on.credit.setFocus()
    user.edit(lambda: user.enter("Line crew"))
    api.export_dataset(user.window.workspace.path, tmp_path / "set")
    assert "Line crew" in (tmp_path / "set" / "data-card.html").read_text("utf-8")


def test_end_home_and_escape_on_regions(user, labelled):
    user.command("2")
    page, ids = user.window.workspace.regions_page, user.board.snapshot.frames.ids
    page.holding.setFocus()
    user.press(Key.Key_Escape)
    assert QApplication.focusWidget() is page.editor
    for key, position in ((Key.Key_End, -1), (Key.Key_Home, 0)):
        user.press(key)
        assert page.frame_id == ids[position]


def test_opening_a_pack_starts_a_project_of_its_own(user, labelled, tmp_path):
    first, colours = user.window.workspace.path, [c.colour for c in user.board.snapshot.classes]
    api.export_pack(first, pack := tmp_path / "line.gridpack")
    user.answer_file_dialogs_with(pack)
    user.command("o")
    user.wait(lambda: user.window.workspace.path != first and user.board.active_id)
    assert [each.colour for each in user.board.snapshot.classes] == colours
    assert api.runs(first) == []


def test_shift_f10_opens_the_menu_of_the_photo_or_the_class(user, labelled):
    classes = user.page.classes.list
    for view, entry in ((user.page.grid, "Label as…"), (classes, "Merge into…")):
        view.setFocus()
        user.press(Key.Key_Down)
        user.press(Key.Key_F10, Qt.KeyboardModifier.ShiftModifier)
        menu = QApplication.activePopupWidget()
        assert entry in [each.text() for each in menu.actions()]
        menu.close()
