import numpy as np
import pandas as pd
import pytest

from paribus._files.suspicions import censored_times, codes_as_quantities, ends, missing_codes, missing_codes_at

AGES = list(range(18, 80))


def said(texts):
    return " ".join(text.on_command_line.en for text in texts)


@pytest.mark.parametrize(
    ("values", "flag"),
    [
        ([*AGES, -999], "-999"),
        ([*AGES, -999, -9999, np.nan], "-9999,-999"),
        ([20_000, 90_000, 250_000, -999], "-999"),
        ([-500, 20, 500, -999, -999, -999], "-999"),
        (np.float32([-3.5, 12.25, -999.9]), "-999.9"),
        (pd.array([*AGES, 9999, None], "Int64"), "x=9999"),
        ([1, 2, 3, 4, 5, 98, 98, 99, 99], "x=98,99"),
        ([*AGES, -1, -1], "x=-1"),
        ([*np.linspace(0, 12, 82), *[-200] * 18], "-200"),
        ([*range(2, 1479, 3), *[-200] * 18], "-200"),
        ([*np.linspace(-2, 44, 82), *[-200] * 5], "-200"),
        ([*[0, 1, 2, 3, 4] * 20, *[-55] * 5, *[-66] * 3], "x=-66,-55"),
        ([*AGES, *[555] * 9, *[-200] * 9], "x=-200,555"),
        ([*range(980, 1030), *[0] * 9], "x=0"),
    ],
)
def test_a_code_far_from_the_other_values_gets_a_warning(values, flag):
    assert said(missing_codes(pd.DataFrame({"x": values}), ["x"])).endswith(
        (f"give --missing {flag}.", f"give --missing '{flag}'.")
    )


@pytest.mark.parametrize(
    "values",
    [
        *(range(100), range(-999, 999), [-1, 1, -1, 1], [-1, -1, 0, 1, 2], [*AGES, 99], [299, 499, 799, 999]),
        [*AGES, 5000],
        [*AGES, *[0] * 50, *[80] * 50],  # none, and a cap
        *([factor**power for power in range(10)] * 5 for factor in (2, 3, 10)),  # doses
        [0, 100, 110, 120, 130] * 9,
        [*np.linspace(0, 0.2, 30), *[1] * 9],
        [-20, 4, 25, 37, 50] * 9,
        [-2, -1, 0, 1, 2, 3] * 9,
    ],
)
def test_ordinary_values_get_none(values):
    assert missing_codes(pd.DataFrame({"x": values, "word": "-999"}), ["x", "word"]) == []


def test_parts_add_up_to_the_whole():
    column = pd.Series([-999, -999, 98, 99, *AGES, -999, 120], name="x")
    (warning,) = missing_codes_at({"x": ends(column[:2]) + ends(column[2:4]) + ends(column[4:])})
    assert [warning] == missing_codes(column.to_frame(), ["x"])
    assert "(rows: 3), far from its other values (18 to 120)" in warning.en


def test_codes_are_told_from_counts_and_measures():
    frame = pd.DataFrame(
        {
            "Diet": np.repeat([1, 2, 3, 4], [30, 4, 3, 3]),
            "StationNo": [108, 112, 159, 184] * 10,
            "측정소": [108, 112, 159, 184] * 10,
            "q": [1, 2, 3, 4] * 10,
            "no_of_cars": [1, 2, 3, 4] * 10,
            "dose (mg)": [1, 2, 3, 4] * 10,
            "siblings": np.repeat([0, 1, 2, 3], [20, 12, 5, 3]),
            "sex": [1, 2] * 20,
            "cyl": [4, 6, 8, 4] * 10,
        }
    )
    (note,) = codes_as_quantities(frame, frame)
    assert note.on_command_line.en.endswith("--categorical Diet,StationNo,측정소,q.")
    assert note.en.endswith("categorical=['Diet', 'StationNo', '측정소', 'q'].")


@pytest.mark.parametrize(
    ("target", "other", "values", "is_censored"),
    [
        ("time", "status", [0, 1], True),
        ("time", "status", [1, 2], True),
        ("futime", "fustat", [True, False], True),
        ("OS_MONTHS", "OS_STATUS", ["0:LIVING", "1:DECEASED"], True),
        ("생존기간", "사망여부", [0, 1], True),
        ("time", "marital_status", [1, 2], False),
        ("time", "status", ["single", "married"], False),
        ("weight", "status", [0, 1], False),
    ],
)
def test_censored_times(target, other, values, is_censored):
    frame = pd.DataFrame({target: range(1, 11), other: values * 5})
    assert ("may be censored" in said(censored_times(frame, target))) == is_censored
