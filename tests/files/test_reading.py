"""Text files: encodings, layout, and what each column becomes."""

import csv
import io
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus._errors import InputError
from paribus._files.reading import ReadOptions, delimited, find_column, find_columns, options, read_table

nan = np.nan


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **flags):
        path = tmp_path / "data.csv"
        path.write_bytes(text.encode(saved_as))
        return read_table(path, ReadOptions(**flags))

    return read


@pytest.fixture
def column(read):
    """A sheet whose column `x` holds these cells."""

    def column(cells, delimiter=",", **flags):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([["n", "x", "m"], *([n, x, 7] for n, x in enumerate(cells))])
        return read(text.getvalue(), **flags)

    return column


def said(sheet):
    assert all(any("가" <= letter <= "힣" for letter in note.say("ko")) for note in sheet.notes)
    return "\n".join(note.en for note in sheet.notes)


def levels(sheet):
    assert not sheet.problems
    return [None if pd.isna(value) else value for value in sheet.frame["x"]]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *[("아세트산(㎍/㎥)", code) for code in ("cp949", "utf-8", "utf-8-sig", "utf-16", "utf-32")],
        *[(name, "cp949") for name in ("값", "부산", "농도", "temp(℃)")],
        *[(name, "cp1252") for name in ("NO2 (µg/m³)", "prix €", "año", "Temp (°C)", "NH3 (µg/L)", "it’s")],
        *[(name, "utf-8") for name in ("Doë Vômö-Seçrâdö", "a−b", "Łódź", "Δp", "부산")],
        *[(name, "utf-8") for name in ("Temp (°C)", "NO2 (µg/m³)", "Größe", "é")],
    ],
)
def test_encodings_of_small_files(read, name, encoding):
    assert read(f"{name},y\n1,2\n3,4\n", encoding).frame.to_dict("list") == {name: [1, 3], "y": [2, 4]}


@given(st.text(st.characters(categories=["L"]), min_size=1))
def test_utf_8_is_never_garbled(tmp_path_factory, word):
    path = tmp_path_factory.mktemp("text") / "data.csv"
    path.write_text(f"x{word},y\n1,2\n3,4\n", encoding="utf-8")
    assert list(read_table(path).frame) == [f"x{word}", "y"]


@pytest.mark.parametrize(
    ("name", "encoding", "taken"), [("Größe", "cp1252", "CP949"), ("똠양꿍", "cp949", "Windows-1252")]
)
def test_bytes_that_fit_both_encodings_get_a_note_with_the_way_out(read, name, encoding, taken):
    text = f"{name},y\n1,2\n3,4\n"
    assert f"as {taken}. If names look garbled, give `encoding`" in said(read(text, encoding))
    assert list(read(text, encoding, encoding=encoding).frame) == [name, "y"]


def test_rare_hangul_is_read_for_a_korean_user_or_where_nothing_else_fits(read):
    assert list(read("똠양꿍,y\n1,2\n3,4\n", "cp949", language="ko").frame) == ["똠양꿍", "y"]
    assert list(read("갂,y\n1,2\n3,4\n", "cp949").frame) == ["갂", "y"]  # its first byte is no Windows-1252


@pytest.mark.parametrize("name", ["아세트산(㎍/㎥)", "acid"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_its_mark_or_its_name(read, name, encoding):
    text = f"{name}\ty\r\n1\t2\r\n3\t4\r\n"
    with pytest.raises(InputError, match="utf-16-le, with `encoding`"):
        read(text, encoding)
    for sheet in (read("\ufeff" + text, encoding), read(text, encoding, encoding=encoding)):
        assert sheet.frame.to_dict("list") == {name: [1, 3], "y": [2, 4]}


def test_encoding_can_be_named(read):
    assert list(read("濃度,y\n1,2\n", "shift_jis", encoding="shift_jis").frame) == ["濃度", "y"]
    with pytest.raises(InputError, match="Line 2 is not utf-8"):
        read("x,y\n불검출,2\n", "cp949", encoding="utf-8")
    with pytest.raises(InputError, match="'klingon' is unknown"):
        read("x,y\n1,2\n", encoding="klingon")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("id,x,y\na,1.5,10\nb,2.5,30\n", ""),
        ("id\tx\ty\ra\t1.5\t10\rb\t2.5\t30", ""),
        ("sep=|\r\nid|x|y\r\na|1.5|10\r\nb|2.5|30\r\n", ""),
        (' id , x , y \n "a", "1.5" , 10\n\n  \n,,\nb,2.5,30\n,,\n', ""),
        (",id,,x,y,\n,a,,1.5,10,\n,b,,2.5,30,\n", ""),
        ("id;x;y\na;1,5;10\nb;2,5;30\n", "decimal mark in 2 cells"),
        ("Results, final\n\nid;x;y\na;1,5;10\nb;2,5;30\n", "line 1 ('Results, final')"),
        ("Results,,\nDate,2024-01-01,\nBy,lab,\nid,x,y\na,1.5,10\nb,2.5,30\n", "3 rows above"),
        ("id,Gases,\n,x,y\na,1.5,10\nb,2.5,30\n", "1 row above"),
        ("Site,Gas,Gas\nid,x,y\na,1.5,10\nb,2.5,30\n", "1 row above"),
        ("id,x,y\nLOD,0.1,1\na,1.5,10\nb,2.5,30\n", "line 2 ('LOD, 0.1, 1')"),
        ("id,x,y\n-,-,-\na,1.5,10\nb,2.5,30\n", "line 2"),
        ("id,x,y\na,1.5,10\nb,2.5,30\nTotal,4,40\n", "line 4 ('Total, 4, 40')"),
        ("id,x,y\na,1.5,10\n소계,1.5,10\nb,2.5,30\n합 계,4,40\n평균,2,20\n※ 합성 자료\n", "4 rows of totals"),
        ("id,x,y\na,1.5,10\nb,2.5,30\n\nSource: lab, 2024\n", "line 5"),
    ],
)
def test_layouts_give_the_clean_table(read, text, note):
    sheet = read(text)
    assert sheet.frame.to_dict("list") == {"id": ["a", "b"], "x": [1.5, 2.5], "y": [10, 30]}
    assert sheet.frame["y"].dtype == np.int64
    assert note in said(sheet)
    assert bool(note) == bool(sheet.notes)


def test_units_row_joins_the_names(read):
    sheet = read("id,NH3,T,w (kg)\n,ppm,(°C),kg\na,1,2,3\nb,4,5,6\n")
    assert list(sheet.frame) == ["id", "NH3 (ppm)", "T (°C)", "w (kg)"]
    assert sheet.frame["NH3 (ppm)"].tolist() == [1, 4]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("rating,x\nAverage,1\nGood,2\nAverage,5\n", 3),
        ("id,x,y\na,ND,ND\nb,,\nc,1,2\nd,3,4\n", 4),
        (",x,g\nr1,,A\nr2,1,B\nr3,2,B\n", 3),
        ("id,x,y\na,oops,3\nb,1,2\nc,2,3\nd,3,4\n", 4),
        (",x,y\na,oops,3\nb,1,2\nc,2,3\nd,3,4\n", 4),
        (",x,y\nr1,red,big\nr2,blue,small\n", 2),
        ("country,2019,2020\nKR,1,2\nUS,3,4\n", 2),
        ("id,x,y\na,1,2\nb,3,4\nc,,\n", 3),
        ("x\n1\n2\n3\n", 3),
        ("x\n1\n-1\n1\n-1\n1\n1\n", 6),
    ],
)
def test_data_rows_are_not_taken_for_anything_else(read, text, rows):
    sheet = read(text)
    assert len(sheet.frame) == rows
    assert "Left out" not in said(sheet)


@pytest.mark.parametrize("word", ["Total", "평균"])
def test_totals_among_the_data_are_kept_and_named(read, word):
    sheet = read(f"site,x\nA,1\nA,2\n{word},3\nB,1\nB,4\n{word},5\n")
    assert sheet.frame["x"].tolist() == [1, 2, 3, 1, 4, 5]
    assert f"line 4 ('{word}, 3'), line 7" in said(sheet)


@pytest.mark.parametrize("end", ["", "z,5\n"])
def test_rows_between_stray_quotes_are_named(read, end):
    assert 'stray quote ("): line 2' in said(read(f'size,y\n"big,2\nsmall,3\n"mid,4\n{end}'))
    assert not read(f'remark,y\n"two\nlines",2\n"one, line",3\n\n{end}').notes


def test_a_column_of_nothing_but_limits_is_not_levels_in_silence(column):
    sheet = column(["<0.01", "<0.05", "<0.01"])
    assert levels(sheet) == ["<0.01", "<0.05", "<0.01"]
    assert "3 cells that may be below a detection limit as levels" in said(sheet)


def test_total_without_a_label(read):
    sheet = read("x,y\n" + "".join(f"{n},{n * n}\n" for n in range(1, 7)) + "21,91\n")
    assert sheet.frame["x"].tolist() == [1, 2, 3, 4, 5, 6]
    assert "line 8" in said(sheet)


def test_blank_and_repeated_names_are_those_of_pandas(read):
    text = ",a,a,b\n0,1,2,3\n1,4,5,6\n"
    pd.testing.assert_frame_equal(read(text).frame, pd.read_csv(io.StringIO(text)))
    assert "'Unnamed: 0', 'a.1'" in said(read(text))


def test_short_rows_are_kept_and_named(read):
    sheet = read("a,b,c\n1,2,3\n4,5\n6,7,8\n")
    np.testing.assert_array_equal(sheet.frame["c"], [3, nan, 8])
    assert "line 3 ('4, 5')" in said(sheet)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("", {}, "no data"),
        ("a,b\n", {}, "no data"),
        ("1,2\n3,4\n", {}, "No column names stand above line 1"),
        ("a,b\n1,2\n1,234,5\n6,7\n", {}, "3 fields on line 3, but 2 in the header"),
        ("a,b,\n1,2,\n1,234,5,\n6,7,\n", {}, "4 fields on line 3"),
        ('a,b\n1,x\n2,"y\n3,z\n', {}, "Line 3 opens a quote"),
        ("a,b\n1,2\n", {"header_row": 9}, "--header-row is 9"),
        ("a,b\n1,2\n", {"header_row": 0}, "counts from 1"),
        ("a,b\n1,2\n", {"sheet": "x"}, "--sheet is for workbooks"),
        ("a,b\n1,2\n", {"separator": ";;"}, "one character"),
        ("a,b\n1,2\n", {"below_limit": "third"}, "--below-limit takes"),
        ("%PDF-1.7\n", {}, "not a table"),
    ],
)
def test_refusals(read, text, flags, message):
    with pytest.raises(InputError, match=message):
        read(text, **flags)


def test_header_row_and_separator_can_be_named(read):
    sheet = read("t\n\n1 2\n3 4\n", header_row=3, separator="space")
    assert sheet.frame.to_dict("list") == {"1": [3], "2": [4]}


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="Can't read"):
        read_table(tmp_path / "none.csv")


def test_limits(read, monkeypatch):
    with pytest.raises(InputError, match="5,001 columns"):
        read("a," * 5000 + "a\n")
    monkeypatch.setitem(options.MAX_CELLS, "text", 5)
    with pytest.raises(InputError, match="6 cells, and the limit is 5"):
        read("a,b\n1,2\n3,4\n")
    monkeypatch.setattr(delimited, "MAX_TEXT_BYTES", 5)
    with pytest.raises(InputError, match="8 bytes, and the limit is 5"):
        read("a,b\n1,2\n")


@pytest.mark.parametrize(
    ("cells", "flags", "expected"),
    [
        (["1,234", "56", "1,234,567.5"], {}, [1234, 56, 1234567.5]),
        (["1,234", "56"], {}, [1234, 56]),
        (["1,234", "56"], {"decimal": ","}, [1.234, 56]),
        (["1.234", "5,6", "1.234.567,5"], {"delimiter": ";"}, [1234, 5.6, 1234567.5]),
        (["0,123", "1,234"], {"delimiter": ";"}, [0.123, 1.234]),
        (["1\u00a0234", "1’234", "12,34,567"], {}, [1234, 1234, 1234567]),
        (["−1.5", "１２．５", "+3", ".5", "5.", "1E-3"], {}, [-1.5, 12.5, 3, 0.5, 5, 0.001]),
        (["12%", "0", "7.5 %"], {}, [12, 0, 7.5]),
        (["$1,200", "-$5", "$-6", "($7.50)", "8-"], {}, [1200, -5, -6, -7.5, -8]),
        (["₩1,000", "2,000원"], {}, [1000, 2000]),
        (["1", "NA", "-", "#N/A", "", "#DIV/0!", "None", "2"], {}, [1, *[nan] * 6, 2]),
        (["0.5", "<0.01", "< 0.04", "ND", "불검출", "n.d."], {}, [0.5, 0.005, 0.02, 0.005, 0.005, 0.005]),
        (["0", "0.4", "3", "ND"], {}, [0, 0.4, 3, 0.2]),
        (["ND", "ND", "ND", "4"], {}, [2, 2, 2, 4]),
        (["ND", "<0.2"], {}, [0.1, 0.1]),
        (["1,5", "<0,01"], {"delimiter": ";"}, [1.5, 0.005]),
        (["3", "<1", "ND"], {"below_limit": "zero"}, [3, 0, 0]),
        (["3", "<1", "ND"], {"below_limit": "limit"}, [3, 1, 1]),
        (["3", "<1", "ND"], {"below_limit": "missing"}, [3, nan, nan]),
        (["", ""], {}, [nan, nan]),
    ],
)
def test_numbers(column, cells, flags, expected):
    sheet = column(cells, **flags)
    assert not sheet.problems
    np.testing.assert_array_equal(sheet.frame["x"], expected)


def test_other_columns_settle_the_decimal_mark(read):
    assert read("a;b\n1.234;0,5\n").frame["a"].tolist() == [1234]
    assert read("a;b\n1.234;0.5\n").frame["a"].tolist() == [1.234]


@pytest.mark.parametrize("rule", ["half", "zero", "limit", "missing"])
@pytest.mark.parametrize(
    ("cells", "limits"),
    [(["3", "<2", "", "ND", "<0.5", "3"], [nan, 2, nan, 0.5, 0.5, nan]), (["0", "ND", "4", "7"], [nan, 4, nan, nan])],
)
def test_each_row_keeps_its_detection_limit(read, cells, limits, rule):
    rows = "".join(f"r{n},{cell},{n}\n\n" for n, cell in enumerate(cells))
    sheet = read(f"Title\n\nid,x,y\n{rows}Total,6,15\n", below_limit=rule)
    assert list(sheet.detection_limits) == ["x"]
    assert len(sheet.frame) == len(cells)
    np.testing.assert_array_equal(sheet.detection_limits["x"], limits)


def test_notes_count_cells_and_give_the_borrowed_limit(column):
    sheet = column(["0.4", "ND", "ND", "1,200", "-"])
    assert (sheet.below_limit, sheet.below_limit_rule) == ((("x", 2),), "half")
    text = said(sheet)
    assert "Read 2 cells below the detection limit as half the limit" in text
    assert "limit to be 0.4, the column's smallest positive value" in text
    assert "thousands separators in 1 cell" in text
    assert "Read 1 cell as missing" in text


@pytest.mark.parametrize(
    ("cells", "flags", "message"),
    [
        (["1", "2", "about 3", "4"], {}, "'about 3' on line 4"),
        (["1", "2", ">100"], {}, "'>100' on line 4"),
        (["1", "2", "10³"], {}, "'10³'"),
        (["1", "2", "1,23,4"], {}, "'1,23,4'"),
        (["1", "2", "1e999"], {}, "too large"),
        (["1.5", "2.5", "3,5"], {}, "'3,5' on line 4.*--decimal"),
        (["1.234", "5"], {"delimiter": ";"}, "decimals or for thousands"),
        (["1,234", "5"], {"delimiter": "\t"}, "decimals or for thousands"),
        (["12%", "0.3"], {}, "percentage or a fraction"),
        (["$1", "€2"], {"encoding": "utf-8"}, "one currency"),
        (["0", "ND"], {}, "--below-limit zero"),
        (["-3", "<2", "5"], {}, "negative values"),
        ([f"{n} kg" for n in range(20)], {}, "numbers with units"),
        (["01/02/2024", "03/04/2024"], {}, "--date-order dmy or --date-order mdy"),
        (["2024-01-01", "2024-01-02", "2024-02-30"], {}, "'2024-02-30' on line 4"),
        (["2024-01-01", "2024-01-02", "soon"], {}, "'soon' on line 4"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], {}, "'01/15/2024' on line 4"),
    ],
)
def test_a_bad_column_is_refused_only_when_used(column, cells, flags, message):
    sheet = column(cells, **flags)
    with pytest.raises(InputError) as caught:
        sheet.require(["n", "x"])
    english, korean = map(caught.value.text.on_command_line.say, ("en", "ko"))
    assert re.search(f"'x'.*{message}.*--exclude x", english)
    assert not re.search("[a-z]{2,} [a-z]{2,} [a-z]", korean.replace("--date-order", ""))
    sheet.require(["n"])
    sheet.require(["n", "x"], categorical=["x"])
    assert sheet.frame["x"].tolist() == cells


def test_a_few_points_among_decimal_commas_leave_the_thousands_clear(read):
    rows = "".join(f"{n},5;1.189;{'2.5' if n < 2 else '2'}\n" for n in range(40))
    sheet = read("a;b;c\n" + rows)
    assert (sheet.frame.iloc[0].tolist(), sheet.problems) == ([0.5, 1189, 2.5], {})
    mixed = "a;b;c;d;e\n1,5;2,5;3,5;0.5;{}\n1,5;2,5;3,5;0.5;193\n"
    assert read(mixed.format("1.225")).frame["e"].tolist() == [1225, 193]
    assert "decimals or for thousands" in read(mixed.format("1,225")).problems["e"].en
    assert "decimals or for thousands" in read("a;b;c\n1,5;1.189;3.5\n2,5;900;4\n").problems["b"].en


@pytest.mark.parametrize(
    "text",
    [
        "x;y;,,,,,\n1,5;2;,,,,\n3;4,5;,,,,\n5,5;6,5;,,,\n;;,,,,,\n",
        "x;y;\r\n1,5;2;,,\r\n3;4,5;,,,\r\n5,5;6,5;,\r\n",
        "x;y,,\n1,5;2,\n3;4,5,\n5,5;6,5",
        "x,y;;\n1.5,2;;\n3,4.5;;\n5.5,6.5;;\n",
        "x\ty,\n1.5\t2,\n3\t4.5,\n5.5\t6.5,\n",
    ],
)
def test_padding_with_another_separator_is_no_data(read, text):
    assert read(text).frame.to_dict("list") == {"x": [1.5, 3, 5.5], "y": [2, 4.5, 6.5]}


def test_lines_count_breaks_inside_cells(read):
    assert "'bad' on line 5" in read('g,x\n"a\nb",1\nc,2\nd,bad\ne,3\n').problems["x"].en


@pytest.mark.parametrize(
    "cells",
    [
        ["ND", "SD", "ND", "MN"],
        ["<25", "25-29", "<25", ">35"],
        ["<25", "<50", "<75"],
        ["검출", "불검출", "불검출"],
        ["KR", "NA", "US"],
        ["EMEA", "NA", "APAC"],
        ["None", "Mild", "Severe"],
        ["Na", "K", "Ca"],
        ["+", "-", "++"],
        ["007", "120", "033"],
        ["12345678901234567890", "12345678901234567891"],
        ["36 months", "60 months"],
        ["yes", "no"],
    ],
)
def test_levels_stay_as_written(column, cells):
    assert levels(column(cells)) == cells


def test_missing_among_levels(column):
    assert levels(column(["red", "NA", "-", "", "#N/A", "blue"])) == ["red", None, None, None, None, "blue"]


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (["None", "Mild"], "1 cell as a level, not as missing"),
        (["007", "120"], "as codes"),
        (["1", "a", "b"], "1 cell with numbers as levels"),
        (["red", "red", "Red"], "x (1: 'Red')"),
    ],
)
def test_doubtful_levels_are_noted(column, cells, note):
    assert note in said(column(cells))


def test_decomposed_hangul_is_one_level(column):
    assert levels(column(["서울", unicodedata.normalize("NFD", "서울")])) == ["서울", "서울"]


def test_wide_letters_and_spaces_make_no_second_level(column):
    sheet = column(["NEAR\u00a0BAY", "NEAR BAY", "ＮＥＡＲ BAY", "NEAR BAY", "ＳＥＡ"])
    assert (levels(sheet), sheet.notes) == (["NEAR BAY"] * 4 + ["ＳＥＡ"], [])


def test_truth_values(column):
    assert column(["TRUE", "false"]).frame["x"].dtype == bool
    assert levels(column(["TRUE", "", "False"])) == [True, None, False]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[
            (cell, "2024-01-31")
            for cell in (
                *("2024-01-31", "2024/1/31", "2024. 1. 31.", "2024년 1월 31일", "31.01.2024", "1/31/2024"),
                *("31 Jan 2024", "31-JAN-24", "January 31, 2024", "1/31/24"),
            )
        ],
        *[
            (cell, "2024-02-01")
            for cell in ("2024-01-31 24:00", "2024-01-31T24:00:00Z", "2024-01-31:24", "2024.01.31 24시", "1/31/24 24")
        ],
        *[
            (f"31/01/2024 {clock}", "2024-01-31 18:05")
            for clock in ("18.05.00", "18.05", "18h05", "18시 5분", "오후 6시 05분 00초", "18:05:00,0")
        ],
        ("31 Jan 24 6 PM", "2024-01-31 18:00"),
        ("2024-01", "2024-01-01"),
        ("2024-01-31 13:05:09.5", "2024-01-31 13:05:09.5"),
        ("1/31/2024 1:05 PM", "2024-01-31 13:05"),
        ("2024-01-31 오후 1:05:09", "2024-01-31 13:05:09"),
        ("2024-01-31 오전 12:05", "2024-01-31 00:05"),
        ("2024-01-31T09:00:00+09:00", "2024-01-31"),
        ("2024/01/31 09:00 +0900", "2024-01-31"),
    ],
)
def test_dates(column, cell, expected):
    assert levels(column([cell, "-", cell])) == [pd.Timestamp(expected), None, pd.Timestamp(expected)]


@pytest.mark.parametrize(("order", "day"), [("dmy", "2003-02-01"), ("mdy", "2003-01-02"), ("ymd", "2001-02-03")])
def test_date_order(column, order, day):
    assert levels(column(["01/02/03"], date_order=order)) == [pd.Timestamp(day)]


@given(
    cents=st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    style=st.sampled_from([(",", ".", ","), (";", ",", "."), ("\t", ",", " "), (";", ".", "'"), (",", ",", "")]),
)
def test_any_amount_in_any_locale(tmp_path_factory, cents, style):
    separator, decimal, group = style
    path = tmp_path_factory.mktemp("locale") / "data.csv"
    cells = [f"{amount / 100:,.2f}".translate({ord("."): decimal, ord(","): group}) for amount in cents]
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["g", "x"], *(["a", cell] for cell in cells)])
    assert read_table(path).frame["x"].tolist() == [amount / 100 for amount in cents]


@given(st.lists(st.sampled_from([*',;\t\n\n"<-.%( a', "1", "23", "ND", "Total", "1/2/24", "kg"]), max_size=40))
def test_any_text_is_read_or_refused_clearly(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("any") / "data.csv"
    path.write_text("".join(pieces))
    try:
        sheet = read_table(path)
    except InputError:
        return
    assert len(sheet.frame) > 0
    assert sheet.frame.columns.is_unique


def test_odour_file(real_data):
    path = real_data / "odour-synthetic-cp949.csv"
    frame = read_table(path).frame
    written = pd.read_csv(path, encoding="cp949", skiprows=1, dtype=str)
    sulphide = written["황화수소(ppm)"].replace({"ND": "0.005", "<0.01": "0.005"})
    assert frame["황화수소(ppm)"].tolist() == list(map(float, sulphide))
    assert frame["복합악취(희석배수)"].tolist() == [int(cell.replace(",", "")) for cell in written.iloc[:, -1]]


@pytest.mark.parametrize("name", ["bike-rentals", "bike-rentals-raw", "california-housing"])
def test_clean_tables_agree_with_pandas(real_data, name):
    path = real_data / f"{name}.csv"
    expected = pd.read_csv(path)
    if "dteday" in expected:
        expected["dteday"] = expected["dteday"].astype("datetime64[us]")
    pd.testing.assert_frame_equal(read_table(path).frame, expected, rtol=1e-14)


COLUMNS = ["NH3(ppm)", "NH3 (ppb)", "복합악취（희석배수）", "Age", "age [y]", "1,2-DCE (mg/L)", "a", "b", "a, b"]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("nh3(PPM)", "NH3(ppm)"),
        ("NH3(ppb)", "NH3 (ppb)"),
        (unicodedata.normalize("NFD", "복합악취"), "복합악취（희석배수）"),
        ("Age", "Age"),
        (" age ", "age [y]"),
    ],
)
def test_find_column(typed, expected):
    assert find_column(typed, COLUMNS) == expected


@pytest.mark.parametrize(
    ("typed", "message"),
    [("NH3", r"any of the columns 'NH3\(ppm\)', 'NH3 \(ppb\)'"), ("NH3(%)", "no column"), ("Agee", "mean 'Age'")],
)
def test_find_column_refuses(typed, message):
    with pytest.raises(InputError, match=message):
        find_column(typed, COLUMNS)


def test_find_columns():
    assert find_columns("Age, 1,2-dce,b,a,Age,", COLUMNS) == ["Age", "1,2-DCE (mg/L)", "b", "a"]
    assert find_columns("a, b", COLUMNS) == ["a, b"]
    assert find_columns("a,b", COLUMNS) == ["a", "b"]
    with pytest.raises(InputError, match="names no column"):
        find_columns(" , ", COLUMNS)
