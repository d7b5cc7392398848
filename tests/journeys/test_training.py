import psutil
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from gridlens.core import api
from gridlens.core.project.runs import State
from gridlens.resources import sample
from support import QUICK, read_csv


def open_train_page(user, **settings):
    user.command("4")
    page = user.window.workspace.train_page
    card = page.cards["distil"]
    user.click(card.opener)
    user.wait(lambda: page.view and card.buttons["train"].isEnabled())
    user.click(card.form.fold)
    card.form.fields["student"].setFocus()
    user.press(Qt.Key.Key_Down)
    for name, value in (QUICK | settings).items():
        if name != "student":
            card.form.fields[name].setText(str(value))
    user.wait(lambda: "Conv4" in card.outlook.text())
    return card, page.view


def test_train_while_labelling_stop_use_score_and_export(user, labelled, tmp_path, monkeypatch):
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    card, view = open_train_page(user, epochs=900)
    assert "about" in card.buttons["train"].text()
    card.buttons["train"].click()
    user.wait(lambda: user.board.runs)
    card.buttons["train"].click()
    user.wait(lambda: len(user.board.runs) == 2 and "Queued" in view.state.text())
    user.click(view.cancel)
    user.wait(lambda: len(user.board.runs) == 1 and view.stop.isEnabled())
    assert set(view.left.chart.lines.curves) == {"Cross-entropy", "Global", "Local"}
    assert view.right.title.text() == "Agreement with the teacher on held-out photos"

    sample.draw("Pylon", 70).save(tmp_path / "late.jpg")
    user.drop([tmp_path / "late.jpg"])
    user.wait(lambda: len(user.board.snapshot.items) == 41 and user.board.guesses(40))
    assert user.board.runs[0].state == State.UNFINISHED
    user.command("4")
    user.click(view.stop)
    user.wait(lambda: user.board.runs[0].has_model and view.use.isVisible())
    assert (user.board.runs[0].state, user.board.active_run) == (State.STOPPED, None)
    assert view.figures.rows[0] == ["", "Student: Conv4", "Teacher: Instant"]
    user.click(view.use)
    user.wait(lambda: user.board.active_run and user.board.is_current and user.board.guesses(40))
    user.settle()

    workspace = user.window.workspace
    user.command("5")
    user.wait(lambda: "cannot score it" in workspace.evaluate_page.scores.empty.advice.text())
    user.command("1")
    user.select(4, 14)
    user.edit(lambda: user.press("1"))
    stale = user.banner("stale")
    user.command("5")
    user.wait(lambda: workspace.evaluate_page.scores.confusion)
    assert len(workspace.evaluate_page.scores.results.confusion.ids) == 2

    user.command("7")
    user.answer_file_dialogs_with(tmp_path / "drone.onnx")
    user.click(workspace.export_page.save_model)
    user.wait(lambda: "41 of 41" in workspace.export_page.result.text())
    user.answer_file_dialogs_with(tmp_path / "window.csv")
    user.click(workspace.export_page.save_csv)
    user.wait((tmp_path / "window.csv").exists)
    shown = [(row["label"], row["engine"]) for row in read_csv(tmp_path / "window.csv")]
    assert shown == [(row.label, "distil") for row in api.predict(labelled)]

    user.click(stale.buttons["Use Instant"])
    user.wait(lambda: "stale" not in user.window.banners.shown)
    user.answer_file_dialogs_with(tmp_path / "drone.onnx")
    workspace.train_page.borrow.click()
    user.wait(lambda: user.board.active_id == 3 and user.board.is_current)
    assert not user.board.is_stale


def test_a_sweep_outlives_a_crash_and_a_restart_and_is_adopted(user, labelled, tmp_path):
    card, view = open_train_page(user, alpha1_values="0 1", alpha2_values="0")
    card.buttons["sweep"].click()
    user.wait(lambda: view.figures.rows)
    training = user.window.workspace.session.training
    psutil.Process(first := training.worker.pid).kill()
    user.wait(lambda: training.worker.pid not in (first, None))
    user.quit()

    user.launch()
    user.drop([labelled])
    user.wait(lambda: user.board.runs[0].state == State.FINISHED)
    user.click(user.banner("trained").buttons["See its results"])
    page = user.window.workspace.train_page
    user.wait(lambda: page.view and page.view.adopt.isVisible())
    assert [row[0] for row in page.view.figures.rows[1:]] == [
        "No teacher",
        "Global",
        "Local",
        "Both",
    ]
    assert "noise" in page.view.state.text()
    user.answer_file_dialogs_with(tmp_path / "sweep.csv")
    page.view.left.save_menu.ask(".csv")
    user.wait((tmp_path / "sweep.csv").exists)
    assert {row["α₁, weight of the global loss"] for row in read_csv(tmp_path / "sweep.csv")} == {
        "0.0",
        "0.5",
        "1.0",
    }
    user.click(page.view.adopt)
    user.wait(lambda: user.board.runs[0].report.get("adopted"))
    fields = page.cards["distil"].form.fields
    user.wait(lambda: f"α₁ = {fields['alpha1'].placeholderText()}," in page.view.state.text())
    assert fields["student"].currentData() == "conv4"
    assert user.window.minimumSizeHint().width() <= 960
    assert user.window.minimumSizeHint().height() <= 540


def test_a_use_that_needs_more_classes_says_so_instead_of_starting(user, labelled):
    card, _ = open_train_page(user)
    card.form.fields["use"].setFocus()
    user.press(Qt.Key.Key_Down)
    user.wait(lambda: "needs 6 classes" in card.outlook.text())
    assert not card.buttons["train"].isEnabled()
