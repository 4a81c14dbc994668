import io
import sys
import zipfile

import openpyxl
import pytest

from coterie import InputError, read
from tests.graph.spelling import spell

SUFFIX = ".xlsx"
EDGES = [["Source", "Target", "Weight"], ["a", "b", 1.234], ["b", "c", 2]]
PEOPLE = [["Id", "Label"], ["a", "Ada"]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("rows", "edges"),
    [
        (EDGES, "ab:1.234 bc:2"),
        ([[], [None, "Our friends"], [], *([None, *row] for row in EDGES), []], "ab:1.234 bc:2"),
        ([[1, 2], [2, 10**12]], "1-2 2-1000000000000"),
        ([["from", "to"], [7, "007"], ["7", " Bo "]], "007-7 7-Bo"),
        ([["from", "to"], ["# one", 'a\t"b"']], '# one-a\t"b"'),
        ([[None, "a", "b"], ["a", None, 3], ["b", 3, None]], "ab:3"),
        ([], ""),
    ],
)
def test_a_sheet_is_read_as_its_text_would_be(load, rows, edges):
    assert spell(load(workbook(Data=rows))) == edges


def test_a_title_is_noted_as_it_reads(load):
    assert "skipped the title 'Our friends'" in load(workbook(Data=[["Our friends"], *EDGES])).notes


def test_the_sheet_of_edges_is_found(load):
    for sheets in {"People": PEOPLE, "Calls": EDGES}, {"Blank": [], "Calls": EDGES[1:]}:
        assert "sheet 'Calls'" in load(workbook(**sheets)).notes[0]
    assert "sheet 'Edges'" in load(workbook(Old=EDGES, Edges=EDGES)).notes[0]


def test_a_choice_of_sheets_is_left_to_the_caller(load):
    book = workbook(May=EDGES, June=EDGES[:2])
    assert spell(load(book, sheet="june")) == spell(load(book, sheet=2)) == "ab:1.234"
    with pytest.raises(InputError, match=r"'May', 'June'; .*--sheet"):
        load(book)
    with pytest.raises(InputError, match="no sheet 'July'"):
        load(book, sheet="July")
    with pytest.raises(InputError, match="has no sheets"):
        load("a b", format="edgelist", sheet=1)


def test_open_document(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    row = f"<table:table-row>{cell.format(1)}{cell.format(2)}</table:table-row>"
    with zipfile.ZipFile(tmp_path / "edges.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Data">{row}</table:table>')
    assert spell(read(tmp_path / "edges.ods")) == "1-2"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[], [], *EDGES, ["c", None, 1]], "sheet 'Data': row 6 lacks a node"),
        ([*EDGES, ["c", "a", None]], "row 4 has a blank in place of its weight"),
        ([["caller", "callee"], ["a", "b"], ["b", "c"]], "ambiguous"),
        ([*EDGES, *[[]] * 5000, {"XFD": 1}], "5,004 rows by 16,384 columns, but the limit"),
    ],
)
def test_refusals(load, rows, message):
    with pytest.raises(InputError, match=message):
        load(workbook(Data=rows))


def test_formatting_far_from_the_table_is_harmless(load):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=EDGES)))
    book.active["XFD9000"].number_format = "0.00"
    book.save(file := io.BytesIO())
    assert spell(load(file.getvalue())) == "ab:1.234 bc:2"


def test_text_under_a_workbooks_name(load):
    with pytest.raises(InputError, match=r"cannot be read as a workbook.*--format edgelist"):
        load("a,b\n")


def test_without_the_extra(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(ImportError, match='pip install "python-calamine'):
        load(b"")
