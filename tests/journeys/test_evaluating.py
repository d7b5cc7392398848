import shutil
from xml.etree import ElementTree

from PIL import Image
from PySide6.QtCore import QPointF

from gridlens.core import api
from gridlens.core.project import class_edits
from support import read_csv


def evaluated(user):
    user.command("5")
    page = user.window.workspace.evaluate_page.scores
    user.wait(lambda: page.results and page.currentWidget() is page.results)
    user.settle()
    user.bot.wait(50)
    return page.results


def click_at(user, chart, x, y):
    scene_point = chart.plot.getViewBox().mapViewToScene(QPointF(x, y))
    user.click(chart.view.viewport(), chart.view.mapFromScene(scene_point))


def test_a_wrong_label_shows_in_the_matrix_and_its_cell_opens_the_photo(user, labelled):
    user.select(15)
    user.edit(lambda: user.press("1"))
    results = evaluated(user)
    assert results.confusion.matrix[0].tolist() == [3, 1, 0, 0]
    assert "1 of 4 examples" in results.matrix.hover_text(QPointF(1.5, 0.5))
    pair = results.mixups.topLevelItem(0)
    assert [pair.text(column) for column in range(3)] == ["Insulator", "Pylon", "1 of 4"]
    click_at(user, results.matrix, 1.5, 0.5)
    assert user.page.isVisible()
    assert user.page.grid.rows.tolist() == [15]
    user.edit(lambda: user.press("2"))
    assert evaluated(user).confusion.accuracy == 1


def test_the_page_says_which_examples_it_left_out(user, flight, photos):
    shutil.copy(photos / "Pylon" / "0.jpg", twin := photos / "twin.jpg")
    api.add(flight, twin)
    api.label(flight, "Pylon", [twin])
    api.label(flight, "Lone", [photos / "Pylon" / "9.jpg"])
    user.drop([flight])
    user.settle()
    assert evaluated(user).unscored.text() == (
        "1 class cannot be scored: too few examples. "
        "Left out 1 example: identical files count once."
    )


def test_charts_save_and_a_point_on_the_map_opens_its_photo(user, labelled, tmp_path):
    user.edit(lambda: user.window.workspace.session.edit(class_edits.rename_class, 2, "<b>R&D"))
    results = evaluated(user)
    for tab, name in enumerate(("matrix", "map")):
        user.click(results.tabs.buttons[tab])
        for suffix in (".png", ".svg", ".csv"):
            user.answer_file_dialogs_with(path := tmp_path / f"{name}{suffix}")
            results.save_menu.ask(suffix)
            user.wait(path.exists)
        with Image.open(tmp_path / f"{name}.png") as picture:
            assert len(picture.getcolors(10**6)) > 50
        assert "<b>R&D" in "".join(ElementTree.parse(tmp_path / f"{name}.svg").getroot().itertext())
    assert read_csv(tmp_path / "matrix.csv")[1]["<b>R&D"] == "3"
    point = read_csv(tmp_path / "map.csv")[17]
    click_at(user, results.map, float(point["x"]), float(point["y"]))
    assert user.page.grid.rows.tolist() == [17]


def test_with_too_few_labels_the_page_says_what_to_do(user, real_model, tmp_path):
    user.answer_file_dialogs_with(tmp_path / "new.gridlens")
    user.command("n")
    user.command("5")
    empty = user.window.workspace.evaluate_page.scores.empty
    user.wait(lambda: empty.heading.text() == "Nothing to score yet")
    assert "Label more photos" in empty.advice.text()
