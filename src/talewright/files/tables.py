"""A table as people save it: .csv, .tsv or .xlsx, gzipped or not."""

import csv
import datetime
import gzip
import io
import re
import unicodedata
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from talewright.errors import StoryError
from talewright.files import limits
from talewright.files.reading import decode, opening_office, read_bytes

SUFFIXES = (".csv", ".tsv", ".xlsx")

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x01"  # No text holds it: such a file is refused as binary.
# A title and notes may stand above the header.
_ROWS_ABOVE_HEADER = 20
_SPLIT = "Split it into smaller tables."
_SAVE_AS_UTF8 = 'Open it in your spreadsheet, choose Save As with the type "CSV UTF-8", and try again.'

Row = list[str]
_Numbered = tuple[int, Row]


class Record(dict[str, str]):
    """A row's cells by column."""

    row: int
    """Its number as a spreadsheet shows it."""
    fault: StoryError | None = None
    """Why its cells cannot be trusted, for a reader that does the other rows."""


def is_table(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(SUFFIXES)


def read_table(path: Path, required: Sequence[str]) -> list[Record]:
    """Return the rows under the first header that has the required columns.

    Letter case, spaces and underscores in the header do not matter. A required column's key is spelt as
    in `required`; any other's is its header in lower case. Blank rows are left out, and a missing cell is "".
    """
    return read_table_as(path, [required])[1]


def read_table_as(path: Path, layouts: Sequence[Sequence[str]]) -> tuple[Sequence[str], list[Record]]:
    """Read a table that may have any of several sets of columns. Return the first that fits, and the rows."""
    return _raise_faults(*read_table_with_faults(path, layouts))


def _raise_faults(layout: Sequence[str], records: list[Record]) -> tuple[Sequence[str], list[Record]]:
    for record in records:
        if record.fault:
            raise record.fault
    return layout, records


def read_table_with_faults(
    path: Path, layouts: Sequence[Sequence[str]]
) -> tuple[Sequence[str], list[Record]]:
    if not is_table(path):
        raise StoryError(
            f"{path} is not a kind of table that Talewright reads. Save it as .csv, .tsv or .xlsx."
        )
    content = read_bytes(path, limits.UNPACKED_BYTES, _SPLIT)
    name = path.name.lower()
    if name.endswith(".gz"):
        content = _gunzip(content, path)
    is_workbook = name.removesuffix(".gz").endswith(".xlsx")
    readings = (
        _sheets(content, path)
        if is_workbook
        else _rows_by_delimiter(decode(content, path, _SAVE_AS_UTF8), path)
    )
    return _find_table(readings, layouts, path)


def parse_table(text: str, layouts: Sequence[Sequence[str]], name: str) -> tuple[Sequence[str], list[Record]]:
    """As `read_table_as`, for cells that were pasted. `name` is for messages."""
    return _raise_faults(*_find_table(_rows_by_delimiter(text, Path(name)), layouts, Path(name)))


def _find_table(
    readings: Iterable[Iterator[Row]], layouts: Sequence[Sequence[str]], path: Path
) -> tuple[Sequence[str], list[Record]]:
    seen: list[_Numbered] = []
    for rows in map(_non_empty_rows, readings):
        for number, header in _top_rows(rows):
            seen.append((number, header))
            keys = {column_key(cell) for cell in header}
            for required in layouts:
                if keys.issuperset(map(column_key, required)):
                    return required, _records(header, rows, required, path)
    raise _missing_columns(path, layouts, seen)


def read_cells(path: Path) -> list[str]:
    """Return the text of every cell of a workbook, for a list that has no header."""
    sheets = _sheets(read_bytes(path, limits.UNPACKED_BYTES, _SPLIT), path)
    return [cell for rows in sheets for row in rows for cell in row]


def _top_rows(rows: Iterator[_Numbered]) -> Iterator[_Numbered]:
    with suppress(StoryError):  # Read with the wrong delimiter, even good quotes look unclosed.
        yield from islice(rows, _ROWS_ABOVE_HEADER)


def column_key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold())


def normalise_cell(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


def _non_empty_rows(rows: Iterator[Row]) -> Iterator[_Numbered]:
    for number, row in enumerate(rows, 1):
        cells = [normalise_cell(cell) for cell in row]
        if any(cells):
            yield number, cells


def _records(header: Row, rows: Iterable[_Numbered], required: Sequence[str], path: Path) -> list[Record]:
    spelling = {column_key(column): column for column in required}
    names = [spelling.get(column_key(cell), cell.lower()) for cell in header]
    for column in required:
        if names.count(column) > 1:
            raise StoryError(f'{path} has two columns named "{column}". Rename or delete one of them.')
    records = []
    for number, row in rows:
        if row != header:  # Tables that were joined end to end repeat their header.
            cells = row + [""] * (len(header) - len(row))
            records.append(Record((name, cell) for name, cell in zip(names, cells, strict=False) if name))
            records[-1].row = number
            if any(row[len(header) :]):
                records[-1].fault = StoryError(
                    f'In {path}, row {number}, which starts "{row[0][:40]}", has more cells than the header. '
                    "Put double quotes around any cell that holds a comma or semicolon."
                )
    return records


def _missing_columns(path: Path, layouts: Sequence[Sequence[str]], seen: list[_Numbered]) -> StoryError:
    if not seen:
        return StoryError(
            f"{path} is empty. Give it a header row with {', '.join(layouts[0])}, then the rows."
        )
    number, header, required = max(
        ((number, row, layout) for layout in layouts for number, row in seen),
        key=lambda each: len(set(map(column_key, each[1])) & set(map(column_key, each[2]))),
    )
    missing = [column for column in required if column_key(column) not in map(column_key, header)]
    return StoryError(
        f"{path} has no column named {', '.join(missing)} in row {number}. "
        f"Give it a header row that names these columns: {', '.join(required)}."
    )


def _gunzip(content: bytes, path: Path) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise StoryError(
            f"{path} is damaged or not gzipped. Fetch it again, or unpack it yourself."
        ) from error
    if len(unpacked) > limits.UNPACKED_BYTES:
        raise StoryError(
            f"{path} unpacks past the limit of {limits.UNPACKED_BYTES // 1_000_000} MB. {_SPLIT}"
        )
    return unpacked


def _rows_by_delimiter(text: str, path: Path) -> Iterator[Iterator[Row]]:
    """Yield the text as read with each delimiter: the right one is the one that finds the header."""
    csv.field_size_limit(limits.UNPACKED_BYTES)
    top = list(islice(io.StringIO(text, newline=None), 2 * _ROWS_ABOVE_HEADER))
    # A header of one word is found with any delimiter. Then there is none, and commas are text.
    for delimiter in (_NO_DELIMITER, *_DELIMITERS):
        if delimiter == _NO_DELIMITER or any(delimiter in line for line in top):
            yield _csv_rows(text, delimiter, path)


def _csv_rows(text: str, delimiter: str, path: Path) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None).readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while (start := reader.line_num) < len(lines):
        try:
            yield next(reader)
        except csv.Error as error:
            if reader.line_num > start + 1:
                raise StoryError(
                    f"In {path}, a double quote on line {start + 1} is never closed. Close it or delete it."
                ) from error
            # The quotes are speech, as in: "Stop!" said Mia.
            yield [_unquote(cell) for cell in _cells(lines[start], delimiter)]


def _cells(line: str, delimiter: str) -> list[str]:
    """Split a line that is not strict CSV, leaving whole any cell that is properly quoted."""
    other = f"[^{re.escape(delimiter)}]"
    return re.findall(rf'(?<!{other})( *"(?:[^"]|"")*+"\s*(?!{other})|{other}*)', line.rstrip("\n"))


def _unquote(cell: str) -> str:
    quoted = re.fullmatch(r'"((?:[^"]|"")*+)"', cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell


def _sheets(content: bytes, path: Path) -> list[Iterator[Row]]:
    import openpyxl

    sheets = []
    with (
        opening_office(content, path, "an Excel file", "Save it as .xlsx or .csv."),
        warnings.catch_warnings(action="ignore"),  # About styles and validations, which are not read.
    ):
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in sorted(workbook.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
            sheet.reset_dimensions()  # Some programs state a wrong size.
            sheets.append([[_cell_text(cell) for cell in row] for row in sheet.iter_rows(values_only=True)])
    # A note beside the table is not a row that has spilled over, so every row is given the sheet's width.
    widths = [max(map(len, rows), default=0) for rows in sheets]
    return [_pad_rows(rows, width) for rows, width in zip(sheets, widths, strict=True)]


def _pad_rows(rows: list[Row], width: int) -> Iterator[Row]:
    return (row + [""] * (width - len(row)) if any(row) else [] for row in rows)


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)
