import openpyxl
import pytest

from gridlens.core.errors import GridlensError
from gridlens.core.exchange.class_lists import read_classes
from gridlens.core.exchange.label_tables import read_labels
from gridlens.core.exchange.tables import save_table

WANTED = [("a/1.jpg", "Pylône, cassé"), ("b/2.JPG", "intact"), ("3.png", None)]
CLEAN = 'file,label\na/1.jpg,"Pylône, cassé"\nb/2.JPG,intact\n3.png,\n'


def labels(path, text=None, encoding="utf-8", **options):
    if text is not None:
        path.write_bytes(text.encode(encoding))
    return [(row.photo, row.name) for row in read_labels(path, **options).rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        'X,file,label,like\n1,a/1.jpg,"Pylône, cassé",9.jpg\n2,b/2.JPG,intact,8.jpg\n3,3.png,NA,\n',
        CLEAN.partition("\n")[2],
        "sep=;\r\nFile Name;CLASS\r\na/1.jpg;Pylône, cassé\r\n;\r\nb/2.JPG; intact \r\n3.png;N/A",
        "Line 7, north\n\nNo\tKlasse\tBild\tWho\n1\tPylône, cassé\ta/1.jpg\tx\n"
        "No\tKlasse\tBild\tWho\n2\tintact\tb/2.JPG\n3\t\t3.png\ty\n",
        'filename,"Pylône, cassé",intact\na/1.jpg,1,0\nb/2.JPG,0,1\n3.png,0,0\n',
    ],
    ids=[
        "clean",
        "other photos",
        "no header",
        "semicolons",
        "title and more columns",
        "a column a class",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(text, encoding, tmp_path):
    assert labels(tmp_path / "t.csv", text, encoding) == WANTED


def test_a_workbook_gives_every_sheet_with_photos_its_merged_cells_and_whole_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this file"])
    sheet = book.create_sheet("Flight 1")
    for row in (["Survey"], [], ["Image", "Class"], ["1.jpg", "rust"], ["2.jpg"], [17, 3.0]):
        sheet.append(row)
    sheet.merge_cells("B4:B5")
    book.save(path := tmp_path / "t.xlsx")
    assert labels(path) == [("1.jpg", "rust"), ("2.jpg", "rust"), ("17", "3")]
    sheet["XFD1048576"] = "stray"
    book.save(path)
    assert labels(path) == [("1.jpg", "rust"), ("2.jpg", "rust"), ("17", "3")]
    assert [e.reason for e in read_labels(path).skipped] == [
        "Flight 1, row 1048576: it names no photo"
    ]
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(GridlensError, match="is damaged"):
        labels(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("file,label\n", "has no labels"),
        ("file,first,second\n1.jpg,a,b\n", "any of “first”, “second”"),
        ("file,label,corrected label\n1.jpg,a,b\n", "any of “label”, “corrected label”"),
        ("file,type,damage\n1.jpg,RGB,rust\n", "any of “type”, “damage”"),
        ("file,defective,seen\n1.jpg,1,1\n2.jpg,0,1\n", "any of “defective”, “seen”"),
        ("file,comment\n1.jpg,out of focus\n", "no column headed “label”"),
        ("rust,intact\n1.jpg,2.jpg\n", "several columns"),
        ("file,label,,file 2,label 2\n1.jpg,a,,22.jpg,b\n", "several columns"),
        ("file,label\n1.jpg,disc, broken\n", "more cells than the header"),
        ('file,label\n1.jpg,"a\n2.jpg,b\n3.jpg,"c"\n4.jpg,d\n', "line 2: a stray quotation mark"),
        ("colour,size\nred,3\n", "no column of photos"),
        ('file,label\n1.jpg,"a\n2.jpg,b\n3.jpg,c\n', "line 2: a quotation mark"),
        ("file,label\n1.jpg,a\n" + "\0" * 400, "not a table of text"),
    ],
)
def test_a_damaged_or_doubtful_table_names_the_cause(text, cause, tmp_path):
    with pytest.raises(GridlensError, match=cause):
        labels(tmp_path / "t.csv", text)


def test_a_named_column_settles_the_doubt(tmp_path):
    text = "file,first,second\n1.jpg,a,b\n"
    assert labels(tmp_path / "t.csv", text, column="Second") == [("1.jpg", "b")]


def test_predictions_are_not_taken_for_labels_and_guarded_names_come_back(tmp_path):
    rows = [("path", "label", "engine", "status"), ("1.jpg", "=1+1", "instant", "confirmed")]
    rows += [("2.jpg", "'-x", "instant", "confirmed"), ("3.jpg", "a", "instant", "confident")]
    save_table(rows, path := tmp_path / "t.csv")
    assert labels(path) == [("1.jpg", "=1+1"), ("2.jpg", "'-x")]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("No.,Defect,Description\n1,rust,Brown\n2,intact,\n", ("rust", "Brown", 0, 0)),
        ("label\nrust\nintact\n", ("rust", "", 0, 0)),
        ("rust\nintact\n", ("rust", "", 0, 0)),
        ("1;rust;Brown, flaky\n2;intact;\n", ("rust", "Brown, flaky", 0, 0)),
        (
            "EEI\nID;Name;Description;Target;Severity\n1;rust;Brown;1.000;High\n2;intact",
            ("rust", "Brown", 1000, 3),
        ),
    ],
)
def test_a_class_list_needs_only_its_names(text, first, tmp_path):
    (path := tmp_path / "classes.txt").write_text(text)
    assert read_classes(path) == [first, ("intact", "", 0, 0)]
