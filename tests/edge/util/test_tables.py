import numpy as np
import pytest
from openpyxl import load_workbook

from sproutwatch.errors import SproutwatchError
from sproutwatch.util import tables
from sproutwatch.util.tables import csv_text, read_table, write_workbook

TEXTS = ["=1+1", "+x", "-0.5 MPa", "@SUM(A1)", "'=1", "'Gala'", "<script>", 'a,"b";\nc', "#N/A"]


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, ["dish", "mass"])


@pytest.mark.parametrize(
    ("content", "row_number"),
    [
        ("dish,mass\nA1,1.5\n", 2),
        ("\ufeffDish;MASS\r\nA1;1,5\r\n", 2),
        ("dish\tmass\nA1\t1,5", 2),
        ('dish, mass,,\n A1 , "1,5",,\n,,,\n', 2),
        ("Dish, weighed in May\n\n;dish;mass\n;;\n;A1;1,5\n", 5),
    ],
)
def test_reads_tables_as_people_save_them(tmp_path, content, row_number):
    table = read(tmp_path, content)
    (row,) = table.rows
    assert (row.number, row.cells[0], table.number(row, table.column("mass"))) == (
        row_number,
        "A1",
        1.5,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        ("dish,mass\nÄ,1\n".encode("cp1252"), "not UTF-8"),
        (b"PK\x03\x04 cut short", "not readable as an .xlsx"),
        ("dish,mass\nA1,1,5\n", "row 2: more cells"),
        ("dish,mass,Mass\nA1,1,2\n", "mean the same"),
        ("dish;mass\nA1;1.234\n", "row 2: '1.234'.*decimal or thousands"),
        ("dish;mass\nA1;1.234\nA2;1,5\n", "decimal or thousands"),
        ("dish,mass\nA1,nan\n", "row 2: column 'mass' needs a number"),
    ],
)
def test_refusals_name_the_cause(tmp_path, content, message):
    with pytest.raises(SproutwatchError, match=message):
        table = read(tmp_path, content)
        table.number(table.rows[0], table.column("mass"))


def test_other_cells_settle_the_decimal_mark(tmp_path):
    table = read(tmp_path, "dish;mass\nA1;1,234\nA2;1,5\n")
    assert table.number(table.rows[0], 1) == 1.234


def test_a_file_over_the_limit_is_refused(tmp_path):
    with pytest.raises(SproutwatchError, match="limit of 20 MB"):
        read(tmp_path, b"x" * (tables.MAX_FILE_MB * 10**6 + 1))


def test_csv_cells():
    row = ["=1+1", -1.5, "-2", None, float("nan"), [1.0, 2.5], np.int64(3), True]
    assert csv_text(["=h"], [row]) == "'=h\n'=1+1,-1.5,-2,,,\"1;2.5\",3,1\n"


def test_text_survives_our_own_csv(tmp_path):
    table = read(tmp_path, csv_text(["dish", "mass"], [[text, 1] for text in TEXTS]))
    assert [row.cells[0] for row in table.rows] == TEXTS


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    path = tmp_path / "book.xlsx"
    write_workbook(path, {"dishes": (["dish", "mass"], [[text, -1.5] for text in TEXTS])})
    rows = list(load_workbook(path)["dishes"].iter_rows(min_row=2))
    assert {(text.data_type, number.value) for text, number in rows} == {("s", -1.5)}
    assert [row.cells[0] for row in read_table(path, ["dish"]).rows] == TEXTS


def test_one_of_two_like_sheets_must_be_chosen(tmp_path):
    path = tmp_path / "book.xlsx"
    write_workbook(path, {name: (["dish"], [[name]]) for name in ("May", "June")})
    with pytest.raises(SproutwatchError, match="May, June"):
        read_table(path, ["dish"])
    assert read_table(path, ["dish"], sheet="June").rows[0].cells == ["June"]
