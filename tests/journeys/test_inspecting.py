import json

from PIL import Image
from PySide6.QtCore import QPointF, Qt

from gridlens.core import api
from gridlens.core.predictions import Status
from gridlens.core.project.snapshot import State
from support import KINDS, coco, geotagged, read_csv

Key, Held = Qt.Key, Qt.KeyboardModifier


def drag(user, widget, start, end):
    start, end = (widget.view.map(QPointF(*each)).toPoint() for each in (start, end))
    user.bot.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
    user.bot.mouseMove(widget, end)
    user.bot.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=end)


def near(box, expected):
    return all(abs(a - b) <= 2 for a, b in zip(box, expected, strict=True))


def test_boxes_are_drawn_changed_and_undone_and_find_does_the_rest(user, scenes, tmp_path):
    folder, truth = scenes
    user.drop([folder])
    user.wait(lambda: user.window.workspace)
    user.settle()
    user.command("2")
    page = user.window.workspace.regions_page
    editor = page.editor
    user.wait(lambda: editor.is_loaded)
    drag(user, editor, (300, 200), (200, 100))
    user.dialog()
    user.edit(lambda: user.enter("string"))
    assert near(editor.selected.box, (200, 100, 300, 200))
    user.edit(lambda: drag(user, editor, (250, 150), (270, 140)))
    user.edit(lambda: drag(user, editor, (320, 190), (400, 300)))
    assert near(editor.selected.box, (220, 90, 400, 300))
    user.edit(lambda: user.press(Key.Key_Left, Held.ShiftModifier))
    assert editor.selected.box.left < 219
    user.edit(lambda: user.press(Key.Key_Delete))
    assert not editor.marks
    user.edit(lambda: user.command("z"))
    assert [each.text for each in editor.marks] == ["string"]
    user.edit(lambda: user.press(Key.Key_Delete))

    for box in truth["0.jpg"]:
        user.press(Key.Key_Escape)
        user.edit(lambda box=box: drag(user, editor, box[:2], box[2:]))
    boxes = coco({name: [("string", box) for box in truth[name]] for name in ("1.jpg", "2.jpg")})
    (file := tmp_path / "boxes.json").write_text(json.dumps(boxes))
    user.edit(lambda: user.drop([file]))
    assert user.board.snapshot.counts.tolist() == [9]

    user.press("f")
    user.wait(lambda: user.board.snapshot.is_proposed.sum() == 6)
    user.settle()
    user.press(Key.Key_Escape)
    user.press(Key.Key_Return)
    assert (editor.item.photo.name, editor.selected.proposed) == ("3.jpg", True)
    for key in (Key.Key_Return, "x", "1"):
        user.press(key)
    assert editor.item.photo.name == "4.jpg"
    user.press(Key.Key_Return, Held.ShiftModifier)
    user.wait(lambda: not user.board.snapshot.is_proposed.any())
    states = user.board.snapshot.regions.states[-6:].tolist()
    assert sorted(states) == [State.ACCEPTED] * 5 + [State.REJECTED]
    assert user.board.snapshot.counts.tolist() == [14]
    user.command("1")
    assert len(user.page.grid.rows) == 14


def test_suggestions_more_like_this_and_why(user, labelled):
    page = user.page
    user.press("g")
    user.wait(lambda: len(page.grid.rows) == 16)
    first, fit = page.grid.rows[0], user.board.fit
    assert (user.board.status[page.grid.rows] != Status.CONFIRMED).all()
    user.edit(lambda: user.press("a"))
    user.wait(lambda: user.board.fit is not fit and len(page.grid.rows) > 16)
    assert page.grid.rows[0] == first

    user.press(Key.Key_Escape)
    user.select(15)
    user.press("m")
    user.wait(lambda: len(page.grid.rows) > 1)
    photos = user.board.snapshot.items.photos
    assert {photos[row].folder_name for row in page.grid.rows[:6]} == {KINDS[1]}
    user.press("w")
    user.wait(lambda: page.view.heat)
    assert KINDS[1] in page.view.caption.text()


def test_a_review_by_keyboard_ends_in_a_report(user, flight, photos, tmp_path):
    for number, lens in enumerate("WZT"):
        image = Image.open(photos / f"Pylon/{5 + number}.jpg")
        image.save(photos / f"DJI_0001_{lens}.JPG", exif=geotagged(48 + number / 1000, 2))
    api.add(flight, photos)
    user.drop([flight])
    user.settle()
    user.command("3")
    page = user.window.workspace.review_page
    assert not page.bulk.isEnabled()
    user.press("c")
    user.dialog().choices[2].setCurrentIndex(3)
    user.edit(user.dialog().confirm.click)
    user.settle()
    assert set(user.board.shown_class[page.grid.rows[:10]].tolist()) == {1}

    row = page.grid.current_row()
    user.press("n")
    user.edit(lambda: user.enter("Rust 1"))
    user.press("n")
    user.press("x")
    user.press(Key.Key_Escape)
    user.press("i")
    user.edit(lambda: user.enter("T-9"))
    user.edit(lambda: user.press("v"))
    user.edit(lambda: user.press(Key.Key_Return))
    assert user.board.snapshot.remark(row) == (4, "Rust 1", "T-9")
    assert row not in page.grid.rows
    user.settle()
    before = len(user.board.snapshot.example_rows)
    user.edit(lambda: user.press("h"))
    assert len(user.board.snapshot.example_rows) > before
    assert user.board.snapshot.counts[1] == 4

    user.press("q")
    user.press("q")
    drag(user, page.plot, (-20, 60), (20, 130))
    assert [user.board.snapshot.items[r].name for r in page.grid.rows] == ["DJI_0001_T.JPG"]
    assert page.form.place.text() == "48.002000, 2.000000"
    user.press("t")
    assert page.view.viewer.item.name == "DJI_0001_W.JPG"

    user.command("7")
    user.answer_file_dialogs_with(out := tmp_path / "report.csv")
    export = user.window.workspace.export_page
    user.click(export.save_report[".csv"])
    user.wait(export.open_report.isVisible)
    noted = [row for row in read_csv(out) if row["note"]]
    assert [(r["asset"], r["severity"], r["confirmed"]) for r in noted] == [
        ("T-9", "critical", "yes")
    ]
