"""A curator's day: people's folders in, a checked set and a class pack out."""

import shutil

from PIL import Image, ImageOps
from PySide6.QtCore import QPointF, Qt

from gridlens.core.curating.findings import Kind
from gridlens.resources import sample
from support import read_csv

LEFT = Qt.MouseButton.LeftButton


def lasso(user, view, corners):
    points = [view.to_screen.map(QPointF(*each)).toPoint() for each in corners]
    user.bot.mousePress(view, LEFT, pos=points[0])
    for point in points[1:]:
        user.bot.mouseMove(view, point)
    user.bot.mouseRelease(view, LEFT, pos=points[-1])


def test_a_curator_takes_in_checks_splits_and_hands_on(
    user, real_model, photos, new_photos, tmp_path
):
    ImageOps.mirror(Image.open(photos / "Pylon/1.jpg")).reduce(2).save(photos / "Pylon/copy.jpg")
    sample.draw("Insulator", 77).save(photos / "Pylon/stray.jpg")
    (classes := tmp_path / "classes.csv").write_text("class;description;target\nPylon;Steel;20\n")
    (table := tmp_path / "labels.csv").write_text("file,label\nTransformer/0.jpg,Tank\n")
    user.drop([classes])
    user.wait(lambda: user.window.workspace and user.board.snapshot.classes)
    user.command("6")
    page = user.window.workspace.curate_page
    user.drop([photos])
    user.click(user.dialog().confirm)
    overview = page.overview
    user.wait(lambda: len(overview.map.plotted.rows) == 42)
    assert ("Pylon", "Steel", 12, 20) in [
        (e.name, e.description, e.examples, e.target) for e in overview.classes.standings
    ]

    lasso(user, overview.map, [(-0.02, -0.02), (1.02, -0.02), (1.02, 0.5), (-0.02, 0.5)])
    plotted = overview.map.plotted
    assert sorted(overview.grid.selected_ids()) == sorted(
        plotted.atlas.ids[plotted.atlas.positions[:, 1] < 0.5]
    )
    source, own = user.board.snapshot.commonest_class(overview.grid.selected_rows())
    user.press("N")
    user.dialog().name.setText("Part")
    user.edit(user.enter)
    assert (user.board.snapshot.class_names[-1], user.board.snapshot.counts[-1]) == (
        "Part",
        len(own),
    )
    user.edit(lambda: user.command("Z"))
    assert set(user.board.snapshot.class_ids[own]) == {source.id}

    user.drop([table])
    user.click(user.banner("conflicts").buttons["Decide"])
    checks = page.checks
    user.wait(lambda: checks.list.current and page.checking.findings.evidence.version)
    user.press("X")
    user.wait(lambda: not checks.list.listed)
    user.press("Q")
    assert checks.kind == Kind.DUPLICATE
    user.edit(user.enter)
    user.wait(lambda: not checks.list.listed)
    user.press("Q")
    assert checks.fix_button.text() == "Label as “Insulator”"
    user.edit(user.enter)
    counts = dict(zip(user.board.snapshot.class_names, user.board.snapshot.counts, strict=True))
    assert (counts["Insulator"], counts["Pylon"], counts["Transformer"]) == (11, 10, 10)

    user.command(Qt.Key.Key_Tab)
    user.edit(lambda: user.click(page.hand_on.split_button))
    user.answer_file_dialogs_with(tmp_path)
    user.click(page.hand_on.save_set)
    user.wait(page.hand_on.result.isVisible)
    (manifest,) = tmp_path.glob("* set/manifest.csv")
    assert [row["split"] for row in read_csv(manifest)].count("train") in range(27, 31)
    user.answer_file_dialogs_with(pack := tmp_path / "field.gridpack")
    user.click(page.hand_on.save_pack)
    user.wait(page.hand_on.packed.isVisible)

    user.command("W")
    shutil.rmtree(photos)
    user.drop([pack])
    user.wait(lambda: user.window.workspace and user.board.active_run)
    user.drop([new_photos / "Pylon"])
    user.wait(lambda: len(user.board.snapshot.items) == 46)
    user.settle()
    assert {user.board.snapshot.classes[e].name for e in user.board.verdicts.top[-5:, 0]} == {
        "Pylon"
    }
    assert not user.window.banners.shown
