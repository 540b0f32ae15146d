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


def column_of_cells(path, name, values, form, **settings):
    with xlsxwriter.Workbook(path, settings) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["y", *range(len(values))])
        sheet.write("B1", name)
        sheet.write_column("B2", values, book.add_format({"num_format": form}))
    return read_table(path)


@pytest.mark.parametrize("form", ["0", "yyyy-mm-dd", 'yyyy"년" m"월" d"일"', 14, 31])
@pytest.mark.parametrize(("from_1904", "day"), [(False, 45320), (True, 43858)])
def test_day_numbers_count_from_the_workbooks_own_start(tmp_path, form, from_1904, day):
    sheet = column_of_cells(tmp_path / "a.xlsx", "date", [day, day + 1], form, date_1904=from_1904)
    assert sheet.frame["date"].tolist() == [pd.Timestamp("2024-01-29"), pd.Timestamp("2024-01-30")]


@pytest.mark.parametrize("form", ['yyyy"년" m"월" d"일"', 31])
def test_korean_date_formats_are_dates_under_any_name(tmp_path, form):
    sheet = column_of_cells(tmp_path / "a.xlsx", "x", [45320, 45321], form)
    assert sheet.frame["x"].tolist() == [pd.Timestamp("2024-01-29"), pd.Timestamp("2024-01-30")]


@pytest.mark.parametrize(
    ("form", "hours"),
    [("[h]:mm", [0.5, 7.25, 24, 130.75, -1.5]), ("h:mm", [0, 7.25, 24, 25.5]), ("[mm]:ss", [0.01, 2])],
)
def test_times_and_durations_are_hours(tmp_path, form, hours):
    sheet = column_of_cells(tmp_path / "a.xlsx", "x", [one / 24 for one in hours], form)
    np.testing.assert_allclose(sheet.frame["x"], hours)


@pytest.mark.parametrize("huge", [-1e18, -1e12, 1e18, -1e300])
def test_a_huge_number_in_a_date_cell_is_named(tmp_path, huge, capfd):
    sheet = column_of_cells(tmp_path / "a.xlsx", "x", [45320, huge, 45321], "yyyy-mm-dd")
    with pytest.raises(InputError, match=r"'x' holds dates, but has '-?1.*' on row 3"):
        sheet.require(["x"])
    sheet = column_of_cells(tmp_path / "a.xlsx", "x", [0.5, huge, 1.5], "[h]:mm")
    with pytest.raises(InputError, match=r"'x' holds times, but has '-?1.*' on row 3"):
        sheet.require(["x"])
    assert column_of_cells(tmp_path / "a.xlsx", "x", [0.5, huge, 1.5], "0.0").frame["x"].tolist() == [0.5, huge, 1.5]
    assert capfd.readouterr().err == ""


def test_a_far_cell_with_only_a_format_is_no_part_of_the_table(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", 1, 2])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert read_table(tmp_path / "a.xlsx").frame.to_dict("list") == {"x": [1, 2]}


def test_parquet_keys_keep_their_day_in_a_time_zone(tmp_path):
    days = pd.date_range("2024-01-02", periods=2, tz="Asia/Seoul")
    pd.DataFrame({"x": [1, 2], "day": days}).to_parquet(tmp_path, partition_cols=["day"])
    assert read_table(tmp_path).frame["day"].dt.strftime("%d %H").tolist() == ["02 00", "03 00"]


def test_parquet_keys_that_are_one_number(tmp_path):
    pd.DataFrame({"x": [1, 2], "k": ["01", "1"]}).to_parquet(tmp_path / "texts", partition_cols=["k"])
    assert read_table(tmp_path / "texts").frame["k"].tolist() == ["01", "1"]
    for key in ("01", "1", "2"):
        (folder := tmp_path / "months" / f"k={key}").mkdir(parents=True)
        pd.DataFrame({"x": [1]}).to_parquet(folder / "part.parquet")
    assert read_table(tmp_path / "months").frame["k"].tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("kind", "later"), [("Int64", 2.5), ("Int8", 300), ("UInt8", -1), ("Float32", 0.1), ("int64[pyarrow]", 0.1)]
)
def test_parquet_parts_take_the_widest_type(tmp_path, kind, later):
    pd.DataFrame({"x": pd.array([1, None], kind)}).to_parquet(tmp_path / "a.parquet")
    pd.DataFrame({"x": [later]}).to_parquet(tmp_path / "b.parquet")
    np.testing.assert_array_equal(read_table(tmp_path).frame["x"].astype(float), [1, np.nan, later])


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
