import csv
import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from paribus._errors import InputError
from paribus._files import writing
from paribus._files.writing import curves_csv, write_curves

FORMULAS = ["=A1", "+x", "-x", "@x", "\t=1", "-1+2", "＝A1"]


def table(values, feature="암모니아"):
    return pd.DataFrame({"feature": feature, "value": pd.Series(values, dtype=object), "effect": -0.1})


def test_csv_has_a_byte_order_mark_and_exact_values(tmp_path):
    values = [-1.5, 1 / 3, np.int64(-2), np.float32(0.1), None, np.True_, np.datetime64("2024-01-31"), 'a,"b"\n']
    write_curves(table(values), tmp_path / "out.CSV")
    content = (tmp_path / "out.CSV").read_bytes()
    assert content == b"\xef\xbb\xbf" + curves_csv(table(values)).encode()
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")))
    assert header == ["feature", "value", "effect"]
    assert rows[0] == ["암모니아", "-1.5", "-0.1"]
    assert [row[1] for row in rows[1:]] == [repr(1 / 3), "-2", "0.1", "", "True", "2024-01-31", 'a,"b"\n']


def test_csv_keeps_formulas_as_text():
    rows = list(csv.reader(io.StringIO(curves_csv(table([*FORMULAS, "-3"], "=B2")))))[1:]
    assert [row[1] for row in rows] == ["'" + text for text in FORMULAS] + ["-3"]
    assert rows[0][0] == "'=B2"
    assert '"a;=1"' in curves_csv(table(["a;=1"]))


def test_xlsx_cells_have_their_types(tmp_path):
    texts = ["=A1", "+x", "-x", "@x", "{=A1}", "https://example.com", "007", "<b>"]
    moment = datetime.datetime(2024, 1, 31, 9, 30)
    others = [-1.5, np.int64(3), True, pd.Timestamp(moment), np.nan, pd.NaT, np.inf]
    write_curves(table(texts + others), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    cells = sheet["B"][1:]
    assert [cell.value for cell in cells] == [*texts, -1.5, 3, True, moment, None, None, "inf"]
    assert all(cell.data_type == "s" and cell.hyperlink is None for cell in cells[: len(texts)])
    assert (sheet["A2"].value, sheet["C2"].value) == ("암모니아", -0.1)


def test_a_failure_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "out.xlsx"
    path.write_text("old")
    monkeypatch.setattr(writing, "_EXCEL_ROWS", 2)
    with pytest.raises(InputError, match=r"Write \.csv"):
        write_curves(table([1, 2]), path)
    with pytest.raises(InputError, match=r"not as 'out\.pdf'"):
        write_curves(table([1]), tmp_path / "out.pdf")
    with pytest.raises(InputError, match="Can't write"):
        write_curves(table([1]), tmp_path / "absent" / "out.xlsx")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize(("language", "words"), [("en", "Not a standard error"), ("ko", "표준오차가 아니")])
def test_a_workbook_says_what_stderr_is_not(tmp_path, language, words):
    write_curves(table([1, 2]).assign(stderr=0.0), tmp_path / "out.xlsx", language)
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert words in dict(book["about"].values)["stderr"]
    assert (book.active["D1"].value, words in book.active["D1"].comment.text) == ("stderr", True)


def test_text_that_looks_like_markup_stays_text(tmp_path):
    texts = ["<r>a&b</r>", "<r><t>x</t></r>", "a<b"]
    write_curves(pd.DataFrame({"value": texts}), tmp_path / "a.xlsx")
    assert pd.read_excel(tmp_path / "a.xlsx", engine="calamine")["value"].tolist() == texts
