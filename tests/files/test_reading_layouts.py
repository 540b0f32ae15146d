"""Summary rows, rows above the names, dates as digits, codes for missing values, and files with many faults."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from paribus._errors import InputError
from paribus._files.reading import ReadOptions, read_table

nan = np.nan
EAST, WEST = "East,1,10\nEast,2,30\nEast,6,20\n", "West,4,70\nWest,5,50\nWest,9,60\n"
X = [1, 2, 6, 4, 5, 9]


@pytest.fixture
def read(tmp_path):
    def read(text, **flags):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "data.csv", ReadOptions(**flags))

    return read


def said(sheet):
    return "\n".join(note.on_command_line.en for note in sheet.notes)


@pytest.mark.parametrize(
    ("east", "west", "foot"),
    [
        ("East Total,9,60", "West Total,18,180", "Grand Total,27,240"),
        ("East 요약,9,60", "West 요약,18,180", "총합계,27,240"),
        ("East Total,,60", "West Total,,180", ""),
        ("East Average,3,20", "West Average,6,60", "Grand Average,4.5,40"),
        ("East 평균,3,20", "West 평균,6,60", "전체 평균,4.5,40"),
        ("East Count,3,3", "West Count,3,3", "Grand Count,6,6"),
        ("East Max,6,30\nEast Total,9,60", "West Max,9,70\nWest Total,18,180", "Grand Max,9,70\nGrand Total,27,240"),
        ("Total for East,9,60", "Total for West,18,180", ""),
        ("East Ergebnis,9,60", "West Ergebnis,18,180", "Gesamtergebnis,27,240"),
        ("Total,9,60", "Total,18,180", "Total,27,240"),
        ("평균,3,20", "평균,6,60", ""),
        ("Total,9,60\nMean,3,20", "Total,18,180\nMean,6,60", ""),
        (",9,60", ",18,180", ",27,240"),
        ("", "", "Average,4.5,40\nStDev,2.88,23.66\nCount,6,6"),
        ("", "", "\nn,6,6\nMean (all),4.5,40\nStd. Dev.,2.88,23.66\nP95,8.2,67\nCV (%),64,59"),
        ("", "", "평균,4.5,40\n표준편차,2.88,23.66\n개수,6,6\n※ 합성 자료"),
        ("", "", ",4.5,40"),
    ],
)
def test_summary_rows_are_left_out_with_a_note(read, east, west, foot):
    sheet = read(f"site,x,y\n{EAST}{east}\n{WEST}{west}\n{foot}\n")
    assert sheet.frame["x"].tolist() == X
    assert "of totals" in said(sheet)


@pytest.mark.parametrize(
    "text",
    [
        f"site,x,y\nEast Total,9,60\n{EAST}West Total,18,180\n{WEST}",
        f"site,x,y\nTotal,27,240\n{EAST}{WEST}",
        "x,y,year\n1,1,2019\n2,1,2019\n6,3,2019\n9,5,2019 Total\n4,2,2020\n5,2,2020\n9,1,2020\n18,5,2020 Total\n",
        "a,b,x\nE,p,1\nE,p,2\n,p Total,3\nE,q,6\n,q Total,6\nE Total,,9\n"
        "W,p,4\n,p Total,4\nW,q,5\nW,q,9\n,q Total,14\nW Total,,18\nGrand Total,,27\n",
        "n,x\n1,1\n2,2\n3,6\n4,4\n5,5\n6,9\nAverage,4.5\nStDev,2.88\nCount,6\n",
    ],
)
def test_summaries_above_nested_or_among_numbers(read, text):
    sheet = read(text)
    assert (sheet.frame["x"].tolist(), sheet.problems) == (X, {})


@pytest.mark.parametrize(
    "labels",
    [
        "Bilirubin,Bilirubin Total,Protein,Bilirubin,Bilirubin Total,Protein",
        "Mini,Air,Plus,Pro,Pro Max,Ultra",
        "Good,Below Average,Average,Above Average,Good,Average",
        "DE,FR,KR,NO,US,SE",
        "Ann,Bob,Jo,Max,Nina,Paul",
        "C,H,O,P,K,N",
    ],
)
def test_levels_that_sound_like_summaries_stay(read, labels):
    rows = "".join(f"{label},{x},{x * x}\n" for label, x in zip(labels.split(","), X, strict=True))
    assert read(f"name,x,y\n{rows}").frame["x"].tolist() == X


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("Survey,Unnamed: 1,Unnamed: 2,Unnamed: 3\nsite,a,b,y", "site,a,b,y"),
        ("Unnamed: 0,Survey,Unnamed: 2,Unnamed: 3\n,,,\nsite,a,b,y", "site,a,b,y"),
        ("Survey,...2,...3,...4\nDate,2024-01-31,,\nsite,a,b,y", "site,a,b,y"),
        ("Survey,Survey.1,Survey.2,Survey.3\nsite,a,b,y", "site,a,b,y"),
        ("Survey,Column1,Column2,Column3\nsite,a,b,y", "site,a,b,y"),
        ("Column1,Column2,Column3,Column4", "Column1,Column2,Column3,Column4"),
        ("Unnamed: 0,a,a.1,y", "Unnamed: 0,a,a.1,y"),
        (",Inlet,Outlet,\nsite,NH3,NH3,y", "site,Inlet NH3,Outlet NH3,y"),
        ("site,Inlet,Outlet,y\n,NH3,NH3,", "site,Inlet NH3,Outlet NH3,y"),
        ("Where,Inlet,Outlet,Result\nsite,NH3,NH3,y", "site,Inlet NH3,Outlet NH3,y"),
        ("Survey\n,Inlet,,Outlet\nsite,NH3,H2S,NH3\n,ppm,ppm,ppm", "site,Inlet NH3 (ppm),H2S (ppm),Outlet NH3 (ppm)"),
        ("Unnamed: 0,Inlet,Unnamed: 2,Outlet\nsite,NH3,H2S,NH3", "site,Inlet NH3,H2S,Outlet NH3"),
        (",2019,2019,2020\nsite,NH3,H2S,NH3", "site,2019 NH3,H2S,2020 NH3"),
        (",A,,B\n,in,out,in\nsite,NH3,NH3,NH3", "site,A in NH3,out NH3,B in NH3"),
    ],
)
def test_rows_above_the_names(read, head, names):
    sheet = read(f"{head}\n" + "".join(f"s{x},{x},{x + 1},{x * x}\n" for x in X))
    assert list(sheet.frame) == names.split(",")
    assert sheet.frame.iloc[:, 1].tolist() == X


def test_a_padded_title_above_words_alone(read):
    assert list(read("Survey,Unnamed: 1,Unnamed: 2\na,b,c\nred,big,yes\nblue,small,no\n").frame) == ["a", "b", "c"]


def test_a_second_row_of_names_is_named_as_the_cause(read):
    text = f"Report,Lab A,January\nsite,x,y\n{EAST}{WEST}"
    with pytest.raises(InputError, match="give header_row=2") as caught:
        read(text).require(["Lab A"])
    assert "give --header-row 2" in caught.value.text.on_command_line.en
    assert read(text, header_row=2).frame["x"].tolist() == X


def test_merged_groups_and_a_far_formatted_cell(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "lab.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:A2", "site")
        sheet.merge_range("B1:C1", "Inlet")
        sheet.merge_range("D1:E1", "Outlet")
        sheet.write_row("B2", ["NH3", "H2S", "NH3", "H2S"])
        for row, x in enumerate(X, 2):
            sheet.write_row(row, 0, [f"s{x}", x, 1, x * x, 2])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    frame = read_table(tmp_path / "lab.xlsx").frame
    assert list(frame) == ["site", "Inlet NH3", "Inlet H2S", "Outlet NH3", "Outlet H2S"]
    assert frame["Outlet NH3"].tolist() == [x * x for x in X]


@pytest.mark.parametrize(
    ("name", "cells", "flags", "expected"),
    [
        ("x", "20180131,,20180201", {}, "2018-01-31,NaT,2018-02-01"),
        ("x", "20180131.0,20180201.0", {}, "2018-01-31,2018-02-01"),
        ("x", "20180131,0,99999999", {"missing": ["0,99999999"]}, "2018-01-31,NaT,NaT"),
        ("x", "2018013109,2018020123", {}, "2018-01-31 09:00,2018-02-01 23:00"),
        ("x", "201801310930,201802012359", {}, "2018-01-31 09:30,2018-02-01 23:59"),
        ("x", "2019010101,2019010124,2019123124", {}, "2019-01-01 01:00,2019-01-02,2020-01-01"),
        ("x", "201901012330,201901012400", {}, "2019-01-01 23:30,2019-01-02"),
        ("timestamp", "43131.75,,43132", {}, "2018-01-31 18:00,NaT,2018-02-01"),
        ("측정일자", "43131,43132", {}, "2018-01-31,2018-02-01"),
        ("연월", "201812,201901", {}, "2018-12-01,2019-01-01"),
        ("date", "31012018,01022018", {}, "2018-01-31,2018-02-01"),
        ("SaleDate", "1312018,12012018", {}, "2018-01-31,2018-12-01"),
        ("date", "180131,180201", {"date_order": "ymd"}, "2018-01-31,2018-02-01"),
    ],
)
def test_dates_written_as_digits(read, name, cells, flags, expected):
    sheet = read(f"g,{name}\n" + "".join(f"a,{cell}\n" for cell in cells.split(",")), **flags)
    assert sheet.frame[name].tolist() == [pd.Timestamp(one) for one in expected.split(",")]
    assert "as dates" in said(sheet)


@pytest.mark.parametrize(
    ("name", "cells", "note"),
    [
        ("price", [20180131, 20185000, 19990000], ""),
        ("sales per day", [43131, 43132], ""),
        ("price", [200001, 201005], ""),
        ("date", [180101, 180201], "Give --date-order"),
        ("x", [*range(20180227, 20180230), *range(20180301, 20180305)], "20180229 is not one"),
    ],
)
def test_digits_that_are_not_plainly_dates_stay_numbers(read, name, cells, note):
    sheet = read(f"g,{name}\n" + "".join(f"a,{cell}\n" for cell in cells))
    assert sheet.frame[name].tolist() == cells
    assert note in said(sheet)
    assert bool(note) == bool(sheet.notes)


def test_missing_codes_match_by_value_in_any_kind_of_column(read):
    text = (
        "age;gas;day;site\n99;-999,0;-999;-999\n30;<0,5;2024-01-31;a\n−999;n.m.;2024-01-31;n.m.\n41;99;2024-01-31;b\n"
    )
    sheet = read(text, missing=["-999,n.m.", "AGE=99"])
    np.testing.assert_array_equal(sheet.frame[["age", "gas"]].T, [[nan, 30, nan, 41], [nan, 0.25, nan, 99]])
    assert sheet.frame[["day", "site"]].isna().sum().tolist() == [1, 2]
    assert "7 cells as missing (--missing)" in said(sheet)
    with pytest.raises(InputError, match="--missing: There is no column 'aeg'"):
        read(text, missing=["aeg=99"])


def test_missing_codes_in_parquet(tmp_path):
    columns = {"a": np.float32([1, -999.9]), "b": [2, -9], "c": ["x", "-9"], "d": pd.Categorical(["x", "?"])}
    pd.DataFrame(columns).to_parquet(tmp_path / "data.parquet")
    frame = read_table(tmp_path / "data.parquet", ReadOptions(missing=["-999.9,-9,?"])).frame
    assert frame.isna().to_numpy().tolist() == [[False] * 4, [True] * 4]


def test_one_error_lists_every_problem_and_keeps_the_target(read):
    text = "a,b,y\n1,2,3\nabout 2,3,4\n3,4,high\nlost,5%,6\n5,six,7\n6,7,8\n"
    with pytest.raises(InputError) as caught:
        read(text).require("aby", roles=["y"])
    message = caught.value.text.on_command_line.en
    for part in ("3 problems", "'about 2' on line 3, 'lost' on line 5", "'six'", "'5%'", "'high'", "--exclude a,b,"):
        assert part in message
    with pytest.raises(InputError) as caught:
        read(text).require("y", roles=["y"])
    assert "exclude" not in str(caught.value)
    with pytest.raises(InputError, match=r"(?s)4 fields on line 8.*too many: 9.*'about 2'"):
        read(text + "1,2,3,4\n1,2,3,4\n")
