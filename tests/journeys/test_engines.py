import pytest
from PySide6.QtCore import QPointF, Qt

from gridlens.core import api
from support import PAIR, read_csv

pytestmark = pytest.mark.usefixtures("zoo")


def open_card(user, engine):
    user.command("4")
    page = user.window.workspace.train_page
    card = page.cards[engine]
    user.click(card, card.rect().topLeft() + card.rect().bottomRight() / 20)
    user.wait(lambda: page.view and card.buttons["train"].isEnabled())
    return card, page.view


def test_train_an_ensemble_read_its_charts_and_use_it(user, labelled):
    card, view = open_card(user, "ensemble")
    card.form.fields["block"].setText("16")
    user.wait(lambda: "do not divide" in card.outlook.text())
    assert not card.buttons["train"].isEnabled()
    card.form.fields["backbones"].setText(", ".join(PAIR))
    card.form.fields["block"].clear()
    card.form.fields["steps"].setText("10")
    user.wait(lambda: "MobileNetV3 on 12 examples" in card.outlook.text())
    card.buttons["train"].click()
    user.wait(view.use.isVisible)
    assert set(view.left.chart.lines.curves) == {"Cross-entropy", "L2 penalty"}
    assert view.right.which_map.count() == 3
    view.right.which_map.setCurrentIndex(2)
    assert len(list(view.right.chart.table())) == 1 + 40

    user.click(view.use)
    user.wait(lambda: user.board.active_run and user.board.is_current)
    user.settle()
    for shown, row in zip(user.board.predictions("ensemble"), api.predict(labelled), strict=True):
        assert shown == row._replace(confidence=pytest.approx(row.confidence, abs=1e-4))
    user.command("5")
    scores = user.window.workspace.evaluate_page.scores
    user.wait(lambda: scores.confusion)
    assert len(scores.results.confusion.ids) == 12
    scores.results.tabs.buttons[2].click()
    assert len(scores.results.rocs.lines.curves) == 1 + 4


def test_chart_the_layers_for_a_photo_and_a_class_and_see_their_maps(user, labelled, tmp_path):
    user.select(17)
    card, view = open_card(user, "entropy")
    card.buttons["study"].click()
    layers = view.layers
    user.wait(lambda: layers.maps.maps)
    assert len(layers.chart.rows.marked) == 3
    place = layers.chart.plot.getViewBox().mapViewToScene(QPointF(2.5, 9))
    user.click(layers.chart.view.viewport(), layers.chart.view.mapFromScene(place))
    user.wait(lambda: layers.maps.maps and layers.maps.maps.pictures.shape == (512, 28, 28))
    importance = layers.maps.maps.importance.tolist()
    assert (importance, layers.maps.maps.kept) == (sorted(importance, reverse=True), 256)

    layers.scope.setFocus()
    user.press(Qt.Key.Key_Down)
    user.wait(lambda: "this photo's" in layers.card.caption.text())
    photo = user.board.snapshot.items.photos[17].path
    assert layers.chart.rows == api.layers(labelled, photo=photo).rows
    user.press(Qt.Key.Key_Down)
    user.wait(lambda: "quartiles of 3 photos" in layers.card.caption.text())
    user.answer_file_dialogs_with(tmp_path / "layers.csv")
    layers.card.save_menu.ask(".csv")
    user.wait((tmp_path / "layers.csv").exists)
    assert len(read_csv(tmp_path / "layers.csv")) == 4 * 13
    assert user.window.minimumSizeHint().width() <= 960


def test_compare_engines_and_put_one_to_work(user, labelled, tmp_path):
    user.command("5")
    page = user.window.workspace.evaluate_page
    user.click(page.tabs.buttons[1])
    user.wait(lambda: page.compare and "12 examples" in page.compare.outlook.text())
    view = page.compare
    for name in ("ensemble", "distil"):
        view.ticks[name].click()
    user.click(view.start)
    user.wait(lambda: view.table.topLevelItemCount() == 2 and view.start.isVisible())
    assert view.use.text() == "Instant is in use"
    assert len(view.rocs.chart.lines.curves) == 2
    user.answer_file_dialogs_with(tmp_path / "engines.csv")
    user.click(view.save)
    user.wait((tmp_path / "engines.csv").exists)
    assert [row["engine"] for row in read_csv(tmp_path / "engines.csv")] == ["instant", "entropy"]

    view.table.setCurrentItem(view.table.topLevelItem(1))
    view.use.click()
    view.use.click()
    user.wait(lambda: user.board.active_run and user.board.is_current)
    assert [run.engine for run in user.board.runs] == ["entropy"]
