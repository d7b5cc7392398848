import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, Qt
from PySide6.QtWidgets import QLabel

from gridlens.core.predictions import Status
from gridlens.core.project import class_edits, edits
from gridlens.core.session.dropping import FolderUse
from gridlens.gui.widgets.grid import SELECTION_MIME
from support import KINDS, read_csv

Key = Qt.Key


def test_from_a_dropped_folder_to_a_csv_and_back_again(user, real_model, photos, tmp_path):
    user.drop([photos])
    user.click(user.dialog().confirm)
    user.wait(lambda: len(user.board.snapshot.items) == 40)
    user.command("k")
    for kind in KINDS:
        user.edit(lambda kind=kind: user.enter(kind))
    for number in range(4):
        user.select(10 * number)
        for _ in range(5):
            user.press(str(number + 1))
    user.wait(lambda: user.board.snapshot.counts.tolist() == [5] * 4)
    user.settle()
    assert user.board.shown_class.tolist() == [n // 10 for n in range(40)]

    user.select(5)
    inspector = user.page.inspector
    assert inspector.guesses[0].shown.name == "Insulator"
    assert [example.row < 5 for example in inspector.examples] == [True] * 3
    user.enter()
    user.enter()
    user.wait(lambda: user.board.snapshot.counts[0] == 7)

    user.command("5")
    evaluate = user.window.workspace.evaluate_page.scores
    user.wait(lambda: evaluate.confusion)
    assert evaluate.results.confusion.matrix.diagonal().tolist() == [7, 5, 5, 5]
    assert evaluate.results.accuracy.basis.text() == "22 examples; likely 85% to 100%"

    user.answer_file_dialogs_with(tmp_path / "out.csv")
    user.command("e")
    user.wait((tmp_path / "out.csv").exists)
    rows = read_csv(tmp_path / "out.csv")
    assert [row["label"] for row in rows] == [Path(row["path"]).parent.name for row in rows]
    assert sum(row["status"] == "confirmed" for row in rows) == 22

    before = user.board
    user.quit()
    user.launch()
    user.window.menus.recent.actions()[0].trigger()
    user.settle()
    assert user.window.windowTitle() == "flight – Gridlens"
    assert user.board.snapshot.classes == before.snapshot.classes
    assert user.board.predictions("instant") == before.predictions("instant")


def test_a_newcomer_tries_the_drawn_sample(user, real_model):
    user.click(user.window.welcome.sample_button)
    assert "drawn" in user.banner("sample").text.text()
    user.settle()
    _, counts = user.board.select(user.page.filters.view)
    assert counts[Status.CONFIRMED] == 20
    assert counts[Status.CONFIDENT] > 40
    assert counts[Status.UNKNOWN] > 0


def test_sub_folders_become_classes_in_one_undoable_step(user, real_model, photos):
    user.drop([photos])
    dialog = user.dialog()
    dialog.choices[FolderUse.LABEL].click()
    user.click(dialog.confirm)
    user.wait(lambda: user.board.snapshot.counts.tolist() == [10] * 4)
    user.settle()
    user.edit(lambda: user.command("z"))
    assert (len(user.board.snapshot.items), user.board.snapshot.classes) == (0, ())
    user.edit(lambda: user.command("y"))
    assert user.board.snapshot.class_names == list(KINDS)


def test_dropping_on_a_class_labels_selections_and_files(user, labelled, photos):
    user.select(4, 6)
    selection = QMimeData()
    selection.setData(SELECTION_MIME, b"")
    user.edit(lambda: user.drop_on_class(selection, 1))
    user.drop_on_class([photos / "Insulator/0.jpg"], 2)
    user.wait(lambda: user.board.snapshot.labels[:7].tolist() == [2, 0, 0, -1, 1, -1, 1])


def test_one_key_corrects_clears_and_removes(user, labelled, photos):
    user.select(5)
    second = user.page.inspector.guesses[1].shown.name
    user.edit(lambda: user.press("s"))
    assert user.board.snapshot.label_names[5] == second
    user.select(0)
    user.edit(lambda: user.press("u"))
    user.edit(lambda: user.press(Key.Key_Delete))
    assert user.board.snapshot.label_names[:2] == [None, "Insulator"]
    assert user.board.snapshot.items.photos[1].name == "2.jpg"
    assert (photos / "Insulator/1.jpg").exists()
    assert user.page.inspector.name.text() == "2.jpg"


def test_type_ahead_among_a_hundred_classes_and_odd_names_stay_text(user, labelled):
    for number in range(96):
        user.window.workspace.session.edit(class_edits.create_class, f"Bushing type {number}")
    user.wait(lambda: len(user.board.snapshot.classes) == 100)
    user.select(5)
    user.press("l")
    user.dialog()
    user.edit(lambda: user.enter("bush 73"))
    user.press("l")
    user.dialog()
    user.edit(lambda: user.enter("<b>R&D"))
    assert user.board.snapshot.label_names[5:7] == ["Bushing type 73", "<b>R&D"]
    user.select(6)
    showing = [each for each in user.window.findChildren(QLabel) if "<b>R&D" in each.text()]
    assert {each.textFormat() for each in showing} == {Qt.TextFormat.PlainText}
    assert "&lt;b&gt;R&amp;D" in user.page.classes.list.item(100).toolTip()


def test_filter_by_class_then_accept_in_bulk(user, labelled):
    classes = user.page.classes.list
    user.click(classes.viewport(), classes.visualItemRect(classes.item(1)).center())
    shown = user.page.grid.rows.tolist()
    assert 3 < len(shown) <= 10
    assert all(10 <= row < 20 for row in shown)
    user.select(10)
    user.command("a")
    user.edit(lambda: user.click(user.page.accept_button))
    assert user.board.snapshot.counts.tolist() == [3, len(shown), 3, 3]


def test_the_selection_stays_on_its_photo_when_the_order_changes(user, labelled):
    user.select(5, 25)
    user.page.filters.order.setCurrentText("Least sure first")
    user.edit(lambda: user.window.workspace.session.edit(edits.label, {38: "Insulator"}))
    user.settle()
    assert sorted(user.page.grid.selected_ids()) == [6, 26]


def test_rename_merge_recolour_and_delete_a_class(user, labelled):
    panel, before = user.page.classes, user.board.snapshot

    def choose(number, title):
        menu = panel.editing.menu_for(user.board.snapshot.classes[number])
        next(each for each in menu.actions() if each.text().startswith(title)).trigger()

    choose(1, "Rename")
    user.dialog().name.setText("Tower")
    user.edit(user.dialog().accept)
    choose(3, "Merge")
    user.dialog()
    user.edit(lambda: user.enter("tow"))
    choose(1, "Colour")
    user.dialog().setCurrentColor("#123456")
    user.edit(user.dialog().accept)
    user.edit(lambda: choose(0, "Delete"))
    user.edit(lambda: panel.goal.setValue(6))
    after = user.board.snapshot
    assert (after.class_names, after.counts.tolist()) == (["Tower", "Solar panel"], [6, 3])
    assert (after.classes[0].colour, after.goal) == ("#123456", 6)
    for _ in range(5):
        user.edit(lambda: user.command("z"))
    assert user.board.snapshot.classes == before.classes
    assert (user.board.snapshot.label_names, panel.goal.value()) == (before.label_names, 5)


def test_the_window_fits_a_small_laptop_in_both_themes(user, labelled):
    least = user.window.minimumSizeHint()
    assert (least.width() <= 960, least.height() <= 540) == (True, True)
    lightness = []
    for choice in ("Dark", "Light"):
        user.window.choose_theme(choice)
        lightness.append(user.window.grab().toImage().pixelColor(5, 400).lightness())
    assert lightness[0] < 60 < 200 < lightness[1]


def test_the_windows_process_imports_nothing_heavy():
    code = "import sys, gridlens.gui.window, gridlens.gui.pages.results; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "timm", "onnxruntime", "sklearn"} & set(loaded)


def test_undo_returns_to_the_photo_so_that_the_next_key_corrects_it(user, labelled):
    user.select(5)
    user.edit(lambda: user.press("2"))
    user.edit(lambda: user.command("z"))
    assert "Undone: Label 1 photo" in user.window.status.summary.text()
    user.edit(lambda: user.press("3"))
    assert user.board.snapshot.labels[5:7].tolist() == [2, -1]


def test_one_key_works_through_a_filter_to_its_end(user, labelled):
    user.click(user.page.filters.tabs.button(2))
    for _ in range(40):
        if not len(user.page.grid.rows):
            break
        shown = user.page.grid.current_row()
        user.edit(lambda: user.press("a"))
        user.settle()
        assert user.board.status[shown] == Status.CONFIRMED
    assert Status.CONFIDENT not in user.board.status
    user.press(Key.Key_Escape)
    assert len(user.page.grid.rows) == 40


def test_the_keyboard_reaches_everything_and_a_click_leaves_it_with_the_photos(user, labelled):
    page, reached = user.page, set()
    for _ in range(40):
        user.press(Key.Key_Tab)
        reached.add(user.window.focusWidget())
    assert {page.classes.list, page.classes.goal, page.filters.order, page.grid} <= reached
    user.command("k")
    user.edit(lambda: user.enter("oops"))
    user.edit(lambda: user.command("z"))
    user.click(page.classes.list.viewport(), QPoint(60, 15))
    user.edit(lambda: user.press(Key.Key_Delete))
    assert (user.board.snapshot.class_names, len(user.board.snapshot.items)) == (list(KINDS), 39)


def test_a_cancelled_first_drop_leaves_no_project(user, photos, home):
    user.drop([photos])
    user.dialog().reject()
    assert user.window.workspace is None
    assert not list(home.rglob("*.gridlens"))
