import gzip
from pathlib import Path

import openpyxl
import pytest

from talewright import StoryError
from talewright.files import limits
from talewright.files.tables import read_table, read_table_as

ROWS = [
    {"Premise": "Zoë runs, then rests; she naps.", "age": "5"},
    {"Premise": 'Bo says "hi".', "age": ""},
]
CLEAN = 'Premise,age\n"Zoë runs, then rests; she naps.",5\n"Bo says ""hi"".",\n'
SAVED = {
    "clean.csv": CLEAN,
    "windows.CSV": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": 'sep=;\nPREMISE ; Age\n"Zoë runs, then rests; she naps.";5\nBo says "hi".;\n',
    "titled.csv": '"Class 3, spring",,\n,,\n' + CLEAN.replace("\n", ",\n\n"),
    "short row.csv": CLEAN.removesuffix(",\n"),
    "joined.csv": CLEAN.replace("5\n", "5\nPremise,age\n"),
    "tabs.tsv": 'premise\tage\nZoe\u0308 runs, then rests; she naps.\t5\nBo says "hi".\t\n',
}


def save(folder: Path, name: str, content: str | bytes) -> Path:
    (folder / name).write_bytes(content.encode("utf-8") if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(tmp_path: Path, name: str) -> None:
    assert read_table(save(tmp_path, name, SAVED[name]), ["Premise"]) == ROWS
    assert read_table(save(tmp_path, f"{name}.gz", gzip.compress(SAVED[name].encode())), ["Premise"]) == ROWS


def test_a_workbook_is_searched_for_its_table(tmp_path: Path) -> None:
    workbook = openpyxl.Workbook()
    workbook.worksheets[0].append(["Read me first"])
    sheet = workbook.create_sheet()
    for row in [["Class 3"], [], [None, "premise", "AGE"], [None, ROWS[0]["Premise"], 5.0, "note"], []]:
        sheet.append(row)
    sheet.append([None, ROWS[1]["Premise"]])
    workbook.save(tmp_path / "class.xlsx")
    assert read_table(tmp_path / "class.xlsx", ["Premise"]) == ROWS


def test_a_cell_may_hold_several_lines(tmp_path: Path) -> None:
    file = save(tmp_path, "lines.csv", 'premise,age\r\n"Mia runs.\r\nShe naps.",5\r\n')
    assert read_table(file, ["premise"]) == [{"premise": "Mia runs.\nShe naps.", "age": "5"}]


def test_one_column_may_hold_commas(tmp_path: Path) -> None:
    file = save(tmp_path, "one.csv", "premise\nMia runs, then rests; she naps.\n")
    assert read_table(file, ["premise"]) == [{"premise": "Mia runs, then rests; she naps."}]


def test_speech_in_a_tab_separated_cell_keeps_its_quotes(tmp_path: Path) -> None:
    file = save(tmp_path, "speech.tsv", 'id\ttext\n1\t"Stop!" said Mia.\n2\t"Bo said ""no""."\n3\t\n')
    assert [row["text"] for row in read_table(file, ["text"])] == ['"Stop!" said Mia.', 'Bo said "no".', ""]


def test_the_layout_that_fits_is_told(tmp_path: Path) -> None:
    file = save(tmp_path, "t.csv", "Story Title,x\nKite,1\n")
    assert read_table_as(file, [["id"], ["storytitle"]]) == (
        ["storytitle"],
        [{"storytitle": "Kite", "x": "1"}],
    )


BAD = {
    "empty.csv": (b"", "is empty"),
    "columns.csv": (b"idea,age\nA kite,5\n", "no column named premise"),
    "twice.csv": (b"premise,Premise\na,b\n", "two columns"),
    "spilt.csv": (b"premise,age\nMia runs, then rests,5\n", "Mia runs.*more cells"),
    "open.csv": (b'premise,age\nA,5\n"B,6\nC,7\n', "line 3 is never closed"),
    "open semicolons.csv": (b'Class 3\npremise;age\nA;5\n"B;6\nC;7\n', "line 4 is never closed"),
    "latin.csv": ("premise\nZoë".encode("cp1252"), "not UTF-8.*CSV UTF-8"),
    "cut.csv.gz": (gzip.compress(b"premise\nA kite\n")[:-6], "damaged"),
    "cut.xlsx": (b"PK\x03\x04", "damaged"),
    "old.xls": (b"", "Save it as .csv"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_table_gets_cause_and_remedy(tmp_path: Path, name: str) -> None:
    content, message = BAD[name]
    with pytest.raises(StoryError, match=message):
        read_table(save(tmp_path, name, content), ["premise"])


def test_a_table_that_unpacks_past_the_limit_is_refused(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000)
    with pytest.raises(StoryError, match="unpacks past the limit"):
        read_table(save(tmp_path, "big.csv.gz", gzip.compress(b"premise\n" * 1_000)), ["premise"])
