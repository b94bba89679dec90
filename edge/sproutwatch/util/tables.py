"""CSV and Excel tables: read as people save them, written so that text stays text."""

import csv
import io
import math
import numbers
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from sproutwatch.errors import SproutwatchError
from sproutwatch.util.files import atomic_path

MAX_FILE_MB = 20
_MAX_UNPACKED_MB = 100
_HEADER_WITHIN_ROWS = 50
_EXCEL_COLUMNS = 16_384
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Apostrophes before the sign are matched too, so that adding one can always be undone.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
Sheet = tuple[list[str], list[list[Any]]]


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]  # stripped, and exactly one per column of the header


@dataclass(frozen=True)
class Table:
    """A table as text, with the row numbers that a spreadsheet shows."""

    path: Path
    header: list[str]
    rows: list[Row]
    delimiter: str | None  # None for Excel

    def column(self, *names: str) -> int | None:
        """Where the column with one of these names is, whatever its case and spacing."""
        wanted = {header_key(name) for name in names}
        found = [index for index, name in enumerate(self.header) if header_key(name) in wanted]
        if len(found) > 1:
            clash = " and ".join(repr(self.header[index]) for index in found)
            raise SproutwatchError(f"{self.path}: columns {clash} mean the same; keep one")
        return found[0] if found else None

    def error(self, row: Row, problem: str) -> SproutwatchError:
        return SproutwatchError(f"{self.path}, row {row.number}: {problem}")

    def number(self, row: Row, column: int) -> float:
        """The cell as a number, with a decimal point or comma; `1,000` is refused as ambiguous."""
        text, name = row.cells[column].replace("−", "-"), self.header[column]
        if not _NUMBER.fullmatch(text):
            raise self.error(
                row,
                f"column {name!r} needs a number, not {repr(text) if text else 'an empty cell'}",
            )
        if _MAYBE_THOUSANDS.fullmatch(text) and self._decimal_marks != {text[-4]}:
            raise self.error(
                row,
                f"{text!r} in column {name!r} may be a decimal or thousands; "
                "write it without a thousands separator, or with other than three decimals",
            )
        return float(text.replace(",", "."))

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that this table is known to use for decimals."""
        if self.delimiter in (",", None):
            return {"."}
        texts = {cell for row in self.rows for cell in row.cells}
        sure = [t for t in texts if _NUMBER.fullmatch(t) and not _MAYBE_THOUSANDS.fullmatch(t)]
        return {mark for mark in ".," if any(mark in text for text in sure)}


def header_key(name: str) -> str:
    """The key by which headers are compared: `Seeds sown` and `seeds_sown` are one name."""
    return re.sub(r"[\s_.\-]+", "", name.casefold())


def read_table(path: Path, header_names: Collection[str], sheet: str | None = None) -> Table:
    """Read CSV, TSV or .xlsx. The header is the early row that holds most of `header_names`.

    Rows above the header, empty rows and empty unnamed columns are left out.
    """
    with path.open("rb") as file:
        content = file.read(MAX_FILE_MB * 10**6 + 1)
    if len(content) > MAX_FILE_MB * 10**6:
        raise SproutwatchError(f"{path} is larger than the limit of {MAX_FILE_MB} MB; split it")
    if content.startswith(b"PK\x03\x04"):
        lines, delimiter = _excel_lines(path, content, header_names, sheet), None
    else:
        lines, delimiter = _text_lines(path, content, header_names)
    (matches, _), index = _find_header(lines, header_names)
    if not matches:
        wanted = " or ".join(repr(name) for name in header_names)
        raise SproutwatchError(f"{path} has no header row with a column named {wanted}")
    return _assemble(path, lines, index, delimiter)


def without_total(table: Table) -> tuple[Table, list[str]]:
    """A spreadsheet's closing sum is not a dish."""
    if len(table.rows) < 3 or table.rows[-1].cells[0].lower() not in ("total", "totals", "sum"):
        return table, []
    warning = f"{table.path}, row {table.rows[-1].number}: left out as a total"
    return replace(table, rows=table.rows[:-1]), [warning]


def _find_header(lines: Iterable[list[str]], names: Collection[str]) -> tuple[tuple[int, int], int]:
    """The best early row's score and position. A title may hold a name too, but is narrower."""
    wanted = {header_key(name) for name in names}
    scores = [
        (len(wanted & {header_key(cell) for cell in line}), sum(map(bool, line)))
        for line in islice(lines, _HEADER_WITHIN_ROWS)
    ]
    return (max(scores), scores.index(max(scores))) if scores else ((0, 0), 0)


def _text_lines(path: Path, content: bytes, names: Collection[str]) -> tuple[list[list[str]], str]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SproutwatchError(f"{path} is not UTF-8 text; save it as CSV UTF-8 or .xlsx") from None
    try:
        delimiter = max(",;\t|", key=lambda mark: _find_header(_split(text, mark), names)[0])
        lines = list(_split(text, delimiter))
    except csv.Error as error:
        raise SproutwatchError(f"{path} is not readable as CSV: {error}") from None
    return ([list(map(_unguarded, line)) for line in lines] if "'" in text else lines), delimiter


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    for line in csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
    ):
        yield list(map(str.strip, line))


def _excel_lines(
    path: Path, content: bytes, names: Collection[str], sheet: str | None
) -> list[list[str]]:
    sheets = _read_sheets(path, content)
    found = [title for title, lines in sheets.items() if _find_header(lines, names)[0][0]]
    if sheet is not None and sheet not in sheets:
        raise SproutwatchError(f"{path} has no sheet {sheet!r}, only {', '.join(sheets)}")
    if sheet is None and len(found) > 1:
        raise SproutwatchError(f"{path} has such a table on sheets {', '.join(found)}; choose one")
    return sheets[sheet or found[0]] if sheet or found else []


def _read_sheets(path: Path, content: bytes) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_MB * 10**6:
                raise ValueError(f"it unpacks to more than the limit of {_MAX_UNPACKED_MB} MB")
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs declare a smaller range than they fill
        return {
            sheet.title: [[str(_csv_value(value)).strip() for value in row] for row in sheet.values]
            for sheet in book.worksheets
        }
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise SproutwatchError(f"{path} is not readable as an .xlsx workbook: {error}") from None


def _assemble(path: Path, lines: list[list[str]], index: int, delimiter: str | None) -> Table:
    header = lines[index]
    rows = [
        Row(number, line) for number, line in enumerate(lines[index + 1 :], index + 2) if any(line)
    ]
    width = max(column for column, name in enumerate(header) if name) + 1
    for row in rows:
        if any(row.cells[width:]):
            raise SproutwatchError(
                f"{path}, row {row.number}: more cells than the header has names"
            )
        row.cells[width:] = [""] * (width - len(row.cells))
    for column in reversed(range(width)):
        if not header[column] and not any(row.cells[column] for row in rows):
            width -= 1
            for line in (header, *(row.cells for row in rows)):
                del line[column]
    return Table(path, header[:width], rows, delimiter)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """CSV in which None is empty, a list is joined by `;`, and no text can run as a formula.

    Text that a spreadsheet would evaluate gets a leading apostrophe, which `read_table` removes.
    """
    return "".join(",".join(map(_csv_cell, row)) + "\n" for row in (header, *rows))


def _csv_cell(value: Any) -> str:
    if isinstance(value, float):  # nearly every cell, so it skips the checks for text
        return f"{value:.15g}" if math.isfinite(value) else ""
    text = str(_csv_value(value))
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _csv_value(value: Any) -> Any:
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return ";".join(str(_csv_value(item)) for item in value)
    if isinstance(value, numbers.Integral):
        return int(value)
    return _csv_cell(float(value)) if isinstance(value, numbers.Real) else value


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_workbook(
    path: Path, sheets: Mapping[str, tuple[Sequence[str], Iterable[Sequence[Any]]]]
) -> None:
    """Atomically write `{title: (header, rows)}`: numbers as numbers, text never as a formula."""
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    for title, (header, rows) in sheets.items():
        sheet = book.create_sheet(title)
        if len(header) > _EXCEL_COLUMNS:
            raise SproutwatchError(
                f"sheet {title} has more columns than Excel allows; count less often"
            )
        sheet.freeze_panes = "B2"
        for column, name in enumerate(header, 1):
            sheet.column_dimensions[get_column_letter(column)].width = max(len(str(name)) + 2, 9)
        for row in (header, *rows):
            sheet.append([_excel_cell(sheet, value) for value in row])
    with atomic_path(path) as partial:
        book.save(partial)


def _excel_cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else None
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(_csv_value(value))))
    cell.data_type = "s"  # openpyxl takes any text that starts with "=" for a formula
    return cell if cell.value else None
