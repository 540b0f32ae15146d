"""Workbooks and Parquet."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from python_calamine import CalamineSheet

from paribus._errors import InputError
from paribus._files.reading import ReadOptions, options, read_table


@pytest.fixture
def workbook(tmp_path):
    path = tmp_path / "lab.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("표지").write_column("A1", ["합성 자료", "2024"])
        sheet = book.add_worksheet("측정")
        sheet.merge_range("B2:G2", "측정 결과")
        sheet.write_row("B4", ["site", "day", "NH3", "code", "wet", "y"])
        sheet.write_row("C5", [datetime.date(2024, 1, 31), 1.234, "007", True, 10])
        sheet.write_row("C6", [datetime.datetime(2024, 2, 1, 9, 30), "<0.01", "120", False, "1,200"])
        sheet.write_row("B7", ["B", "2024-02-02", 1 / 3, "033", True])
        sheet.write_formula("G7", "=1/0", None, "#DIV/0!")
        sheet.merge_range("B5:B6", "A")
        sheet.write_row("B8", ["합계", None, 1.57])
        other = book.add_worksheet("Other")
        for row, cells in enumerate([["x"], [1.234], [2], [3], ["oops"]]):
            other.write_row(row, 0, cells)
    return path


def test_workbook(workbook):
    sheet = read_table(workbook)
    frame = sheet.frame
    assert frame["day"].tolist() == list(map(pd.Timestamp, ["2024-01-31", "2024-02-01 09:30", "2024-02-02"]))
    assert frame["NH3"].tolist() == [1.234, 0.005, 1 / 3]
    assert frame["code"].tolist() == ["007", "120", "033"]
    assert frame["wet"].tolist() == [True, False, True]
    np.testing.assert_array_equal(frame["y"], [10, 1200, np.nan])
    said = " ".join(note.en for note in sheet.notes)
    assert all(part in said for part in ("sheet '측정'", "row 2", "row 8", "y (1)"))


@pytest.mark.skipif(not hasattr(CalamineSheet, "merged_cell_ranges"), reason="this calamine hides merged cells")
def test_merged_cells_fill_their_rows(workbook):
    assert read_table(workbook).frame["site"].tolist() == ["A", "A", "B"]


def test_decimal_flag_leaves_number_cells_alone(tmp_path):
    path = tmp_path / "mixed.xlsx"
    pd.DataFrame({"NH3": [1.234, "1.234"], "y": [1, "1,200"]}).to_excel(path, index=False)
    frame = read_table(path, ReadOptions(decimal=",")).frame
    assert frame["y"][1] == 1.2
    assert frame["NH3"].tolist() == [1.234, 1234]


@pytest.mark.parametrize("name", ["Other", "other", "3"])
def test_sheet_by_name_or_number(workbook, name):
    assert "'oops' on row 5" in read_table(workbook, ReadOptions(sheet=name)).problems["x"].en


def test_workbook_refusals(workbook, tmp_path):
    with pytest.raises(InputError, match="'표지', '측정', 'Other'"):
        read_table(workbook, ReadOptions(sheet="none"))
    workbook.write_bytes(workbook.read_bytes()[:900])
    with pytest.raises(InputError, match="damaged"):
        read_table(workbook)
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="used range"):
        read_table(tmp_path / "far.xlsx")


def test_parquet_keeps_its_types(tmp_path):
    frame = pd.DataFrame(
        {
            "g": pd.Categorical(["b", "a"], ["b", "z", "a"], ordered=True),
            "n": pd.array([1, None], "Int16"),
            "x": np.float32([0.1, 2]),
            "text": ["ND", "007"],
        }
    )
    frame.to_parquet(tmp_path / "data.bin")
    pd.testing.assert_frame_equal(read_table(tmp_path / "data.bin").frame, frame)


def test_parquet_decimals_dates_and_index(tmp_path):
    columns = {"id": ["a"], "sum": [decimal.Decimal("1.25")], "day": [datetime.date(2024, 1, 2)]}
    pd.DataFrame(columns).set_index("id").to_parquet(tmp_path / "data.parquet")
    frame = read_table(tmp_path / "data.parquet").frame
    assert frame.to_dict("list") == {"id": ["a"], "sum": [1.25], "day": [pd.Timestamp("2024-01-02")]}
    assert frame["sum"].dtype == float


def test_parquet_folder(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no Parquet files"):
        read_table(tmp_path)
    pd.DataFrame({"x": [1, 2, 3], "year": [2011, 2012, 2012]}).to_parquet(tmp_path, partition_cols=["year"])
    assert read_table(tmp_path).frame.to_dict("list") == {"x": [1, 2, 3], "year": [2011, 2012, 2012]}
    monkeypatch.setitem(options.MAX_CELLS, "parquet", 5)
    with pytest.raises(InputError, match="6 cells"):
        read_table(tmp_path)


def test_damaged_parquet(tmp_path):
    (tmp_path / "data.parquet").write_bytes(b"PAR1 and nothing more")
    with pytest.raises(InputError, match=r"Can't read .*data\.parquet"):
        read_table(tmp_path / "data.parquet")
